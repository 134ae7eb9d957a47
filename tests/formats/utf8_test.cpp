#include "formats/utf8.hpp"

#include "support/messages.hpp"

namespace weir::testing {
namespace {

TEST_CASE("overlong forms, surrogates and cut characters are not UTF-8") {
  for (const char* text : {"", "plain", "é€😀"}) CHECK(is_utf8(text));
  for (const char* bytes : {"\xE9", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"}) {
    CHECK_FALSE(is_utf8(bytes));
  }
}

TEST_CASE("each stray byte is replaced, and the characters around it stay") {
  CHECK(as_utf8("caf\xE9 €\xE2\x82") == "caf� €��");
}

}  // namespace
}  // namespace weir::testing
