#include "formats/value/java_time_pattern.hpp"
#include "formats/value/value_text.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

std::string read(std::string_view text, std::string_view pattern) {
  REQUIRE_FALSE(time_pattern_fault(pattern));
  const auto time = parse_time_by_pattern(text, pattern);
  return time ? timestamp_text(*time) : "nothing";
}

TEST_CASE("a time pattern reads each of its letters") {
  CHECK(read("1-3-2024", "dd-MM-yyyy") == "2024-03-01T00:00:00Z");
  CHECK(read("20240301143005250", "yyyyMMddHHmmssSSS") == "2024-03-01T14:30:05.250Z");
  CHECK(read("2024-03-01T14:30:05.000001+05:30", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX") ==
        "2024-03-01T09:00:05.000001Z");
  CHECK(read("Fri, 1 MAR 24 12:05 am -0100", "EEE, d MMM yy hh:mm a Z") == "2024-03-01T01:05:00Z");
  CHECK(read("September 3 '69, 1 o'clock PM UTC", "MMMM d ''yy, h 'o''clock' a z") == "1969-09-03T13:00:00Z");
  CHECK(read("24:00", "kk:mm") == "1970-01-01T00:00:00Z");
}

TEST_CASE("text that does not follow the pattern, or is no time, gives nothing") {
  for (const char* text :
       {"30-02-2024", "01-13-2024", "01/03/2024", "01-03-2024 ", "01-03-", "01-03-24", "01-03-9999", ""})
    CHECK(read(text, "dd-MM-yyyy") == "nothing");
  CHECK(read("Mon 01-03-2024", "EEE dd-MM-yyyy") == "nothing");
  CHECK(read("10:00 CST", "HH:mm z") == "nothing");
}

TEST_CASE("an invalid time pattern is refused") {
  CHECK_CONTAINS(time_pattern_fault("YYYY-ww").value(), "does not read the letter Y");
  CHECK_CONTAINS(time_pattern_fault("dd-mm-yyyy HH:mm").value(), "the letter m stands in two places");
  CHECK_CONTAINS(time_pattern_fault("yyyy 'T").value(), "never closed");
}

}  // namespace
}  // namespace weir::testing
