#include "formats/value/value_text.hpp"

#include <bit>
#include <cmath>
#include <random>

#include "support/messages.hpp"
#include "support/row_text.hpp"

namespace weir::testing {
namespace {

// Parses `text`, and returns the value as Weir writes it.
std::string rewritten(std::string_view text, const Type& type) {
  const auto value = parse_value(text, type);
  if (!value) return "(unreadable)";
  const RowLayout layout(Schema{{"x", type}});
  return row_text(layout, row_of(layout, {*value}).data());
}

void check_unchanged(const Type& type, const Lines& texts) {
  for (const std::string& text : texts) CHECK(rewritten(text, type) == text);
}

void check_unreadable(const Type& type, const Lines& texts) {
  for (const std::string& text : texts) CHECK_MESSAGE(!parse_value(text, type), text);
}

TEST_CASE("bools have several spellings") {
  for (const char* text : {"true", "T", "Yes", "y", "1"}) CHECK(rewritten(text, Type::Bool) == "true");
  for (const char* text : {"FALSE", "f", "no", "N", "0"}) CHECK(rewritten(text, Type::Bool) == "false");
  check_unreadable(Type::Bool, {"", "2", "tru"});
}

TEST_CASE("integers are read whole and within their range") {
  check_unchanged(Type::Long, {"0", "9223372036854775807", "-9223372036854775808"});
  check_unchanged(Type::Int, {"2147483647", "-2147483648"});
  CHECK(parse_long("+007") == 7);
  check_unreadable(Type::Long, {"", "+", "+-1", "1.5", "1e3", "0x10", "1 ", "9223372036854775808"});
  check_unreadable(Type::Int, {"2147483648", "-2147483649"});
}

TEST_CASE("a double is written as the shortest text that reads back") {
  check_unchanged(Type::Double,
                  {"0", "-0", "5", "0.1", "0.30000000000000004", "100000", "0.000000001", "1e-10", "1e+16",
                   "5e-324", "1.7976931348623157e+308", "NaN", "inf", "-inf"});
  CHECK(rewritten("+.50E1", Type::Double) == "5");
  check_unreadable(Type::Double, {"", ".", "1,5", "1.5x", "1e999", "1e-999", "+-1"});
}

TEST_CASE("timestamps are written in UTC with 0, 3, 6 or 9 fraction digits") {
  check_unchanged(Type::Timestamp, {"2024-02-29T23:59:59Z", "2024-01-02T10:00:00.500Z",
                                    "2024-01-02T10:00:00.000010Z", "1969-12-31T23:59:59.999999999Z",
                                    "1677-09-21T00:12:43.145224193Z", "2262-04-11T23:47:16.854775807Z"});
}

TEST_CASE("timestamps are read with any offset, and as epochs told apart by size") {
  for (const char* text : {"2024-01-02T14:30:00", "2024-01-02 14:30", "2024-01-02t14:30:00.0000000000z",
                           "2024-01-02T09:30:00-05:00", "2024-01-02T20:00:00+0530", "2024-01-03T00:30:00+10",
                           "1704205800", "1704205800000", "1704205800000000", "1704205800000000000"}) {
    CHECK_MESSAGE(rewritten(text, Type::Timestamp) == "2024-01-02T14:30:00Z", text);
  }
  CHECK(rewritten("2024-01-02", Type::Timestamp) == "2024-01-02T00:00:00Z");
  CHECK(rewritten("20240102", Type::Timestamp) == "2024-01-02T00:00:00Z");
  CHECK(parse_timestamp("1704205800.123456789") == 1'704'205'800'123'456'789);
  CHECK(parse_timestamp("-1.5") == -1500 * kMillisecond);
  CHECK_FALSE(parse_iso_time("1704205800"));
}

TEST_CASE("a timestamp is never guessed or wrapped") {
  check_unreadable(Type::Timestamp, {"", "-", "06/02/2020", "01-03-2024", "2023-02-29", "2024-13-01",
                                     "2024-01-02T24:00:00", "2024-01-02T", "2024-01-02T10:00:00.",
                                     "2024-01-02T10:00:00Zx", "2262-04-12", "1677-09-21", "99999999999"});
}

TEST_CASE("more than nine decimals of a second are rounded") {
  CHECK(rewritten("2024-01-02T10:00:00.12345678949", Type::Timestamp) == "2024-01-02T10:00:00.123456789Z");
  CHECK(rewritten("2024-01-02T23:59:59.9999999995", Type::Timestamp) == "2024-01-03T00:00:00Z");
  CHECK(parse_timestamp("1704205800.1234567895000000000001") == 1'704'205'800'123'456'790);
  CHECK(parse_interval("34260.088778456004") == 34'260'088'778'456);
  CHECK(parse_interval("-00:00:01.0000000005") == -1'000'000'001);
}

TEST_CASE("intervals are read as seconds, amounts with units, or a clock's reading") {
  check_unchanged(Type::Interval, {"0", "100", "1.5", "-0.000000001", "-9223372036.854775808"});
  CHECK(parse_interval("50ms") == 50 * kMillisecond);
  CHECK(parse_interval("5m") == 5 * kMinute);
  CHECK(parse_interval("-1h30m") == -90 * kMinute);
  CHECK(parse_interval("1.5 Hours") == 90 * kMinute);
  CHECK(parse_interval("-1 hour 30 minutes") == -90 * kMinute);
  CHECK(parse_interval("100:30:00.25") == (100 * kHour) + (30 * kMinute) + (250 * kMillisecond));
  check_unreadable(Type::Interval, {"", "-", "ms", "5M", "1 month", "0.5ns", "1 hour 30", "01:3", "01:60:00",
                                    "9223372036.854775808", "20000 weeks"});
}

TEST_CASE("days and a clock's reading, as CAST writes them, each have their own sign") {
  CHECK(parse_interval("2 days 01:00:00") == 49 * kHour);
  CHECK(parse_interval("-2 days -01:00:00") == -49 * kHour);
  CHECK(parse_interval("-2 days 01:00:00") == -47 * kHour);
  CHECK(parse_interval("1 day 00:00:00.5") == kDay + (500 * kMillisecond));
  CHECK(parse_interval("-106751 days -23:47:16.854775808") == kNoTime);
  check_unreadable(Type::Interval, {"2 01:00:00", "01:00:00 01:00:00", "01:00:00 2 days", "- 01:00:00",
                                    "106751 days 23:59:59"});
}

TEST_CASE("an interval in words has the largest exact unit") {
  CHECK(interval_in_words(0) == "0 seconds");
  CHECK(interval_in_words(90 * kSecond) == "90 seconds");
  CHECK(interval_in_words(-kHour) == "-1 hour");
}

TEST_CASE("random doubles, timestamps and intervals read back exactly") {
  std::mt19937_64 random(2);
  for (int i = 0; i < 20'000; ++i) {
    const auto bits = static_cast<std::int64_t>(random());
    const std::int64_t number = bits >> (random() % 64);
    CAPTURE(bits);
    CAPTURE(number);
    REQUIRE(parse_timestamp(timestamp_text(number)) == number);
    REQUIRE(parse_interval(interval_in_words(number)) == number);
    std::string text;
    append_interval(text, number);
    REQUIRE(parse_interval(text) == number);
    for (const double real : {std::bit_cast<double>(bits), static_cast<double>(number) / 3e9}) {
      text.clear();
      append_double(text, real);
      REQUIRE((std::isnan(real) ? text == "NaN" : parse_double(text) == real));
    }
  }
}

}  // namespace
}  // namespace weir::testing
