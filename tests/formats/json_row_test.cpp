#include "formats/json/json_row.hpp"

#include <cmath>

#include "support/messages.hpp"
#include "support/row_text.hpp"

namespace weir::testing {
namespace {

TEST_CASE("a JSON row has every column, with strings for what JSON has no literal for") {
  const RowLayout layout(Schema{{"b", Type::Bool},
                                {"n", Type::Long},
                                {"x", Type::Double},
                                {"y", Type::Double},
                                {"t", Type::Timestamp},
                                {"v", Type::Interval}});
  CHECK(json_row(layout, row_of(layout, {1, {}, 0.5, -HUGE_VAL, 0, kMinute}).data()) ==
        R"({"b":true,"n":null,"x":0.5,"y":"-inf","t":"1970-01-01T00:00:00Z","v":60})");
}

TEST_CASE("JSON names and strings are escaped and made UTF-8") {
  const RowLayout layout(Schema{{"a\"b", Type::String}});
  const std::string expected = R"({"a\"b":"\\\n\r\t\u0001é�"})";
  CHECK(json_row(layout, row_of(layout, {"\\\n\r\t\x01é\xFF"}).data()) == expected);
}

}  // namespace
}  // namespace weir::testing
