#include "base/text.hpp"

#include "support/messages.hpp"

namespace weir::testing {
namespace {

TEST_CASE("a near miss differs in letter case, in one letter or by two swapped letters") {
  const Lines names{"price", "size", "symbol", "max_delay"};
  CHECK(near_miss("PRICE", names) == "price");
  CHECK(near_miss("prise", names) == "price");
  CHECK(near_miss("szie", names) == "size");
  CHECK(near_miss("maxdelay", names) == "max_delay");
  CHECK_FALSE(near_miss("venue", names));
  CHECK_FALSE(near_miss("x", {"y"}));
  CHECK(near_miss("quantities", {"quantitees_", "quantitie"}) == "quantitie");
}

TEST_CASE("a suggestion is the near miss, else a few candidates") {
  CHECK(suggestion("bidd", {"ask", "bid"}) == "did you mean 'bid'?");
  CHECK(suggestion("venue", {"ask", "bid"}) == "candidates: ask, bid");
  CHECK(suggestion("venue", {}).empty());
  CHECK(suggestion("venue", Lines(50, "a")) == "candidates: a, a, a, a, a, a, a, a, a, a, a, a, ...");
}

TEST_CASE("counts have separators and plurals") {
  CHECK(counted(0, "row") == "0 rows");
  CHECK(counted(1, "row") == "1 row");
  CHECK(counted(1'002'003, "row") == "1,002,003 rows");
}

TEST_CASE("an excerpt escapes control characters and is cut between characters") {
  CHECK(excerpt("a\nb\x1b") == "a\\nb\\x1b");
  CHECK(excerpt(std::string(199, 'a') + "€€") == std::string(199, 'a') + "€...");
  CHECK(excerpt(std::string(1000, '\x80')).size() < 210);
}

TEST_CASE("trimming and letter case know only ASCII") {
  CHECK(trimmed(" \t a b\r\n") == "a b");
  CHECK(trimmed("  ").empty());
  CHECK(lower_case("AÉz") == "aÉz");
  CHECK(equal_ignoring_case("Select", "SELECT"));
  CHECK_FALSE(equal_ignoring_case("a", "ab"));
  CHECK(joined({"", "a", ""}, "/") == "/a/");
}

}  // namespace
}  // namespace weir::testing
