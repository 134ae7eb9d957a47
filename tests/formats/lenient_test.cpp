// Lenient parsing: numbers, times and NULLs as people write them.
#include "formats/csv/csv_reader.hpp"
#include "support/memory_file.hpp"
#include "support/memory_log.hpp"
#include "support/read_rows.hpp"

namespace weir::testing {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

struct LenientReading {
  Field field{"x", Type::Double};
  TextOptions options{.delimiter = '|'};

  /// Reads the cells as one CSV column. Returns their values with spaces between and `!` for a rejected one,
  /// or else the message of the error that stops the reading.
  std::string read(const Lines& cells) const {
    const RowLayout layout({field});
    MemoryReader file("x\n" + joined(cells, "\n"), 5);
    MemoryLog log;
    CsvReader reader(file, "t.csv", layout, std::nullopt, log, options);
    try {
      Lines rows = read_rows(reader, layout);
      for (std::string& row : rows) row = row.find(" !") == std::string::npos ? row : "!";
      return joined(rows, " ");
    } catch (const Error& error) {
      return error.what();
    }
  }

  void check(const Cases& cases) const {
    for (const auto& each : cases) CHECK_MESSAGE(read({each.first}) == each.second, each.first);
  }
  void check_rejected(const Lines& texts) const {
    for (const std::string& text : texts) CHECK_MESSAGE(read({text}) == "!", text);
  }
  void check_ambiguous(const Lines& texts, const std::string& option) const {
    for (const std::string& text : texts) CHECK_CONTAINS(read({text}), "\n  hint: give the option " + option);
  }
};

TEST_CASE_FIXTURE(LenientReading,
                  "a number may have a currency, a sign, and decimal and thousands separators") {
  check({{"$323.34", "323.34"},     {"67,211.9", "67211.9"},
         {"4,609,369", "4609369"},  {"28,03", "28.03"},
         {"1.234,5", "1234.5"},     {"1.234.567", "1234567"},
         {"1 234,5 €", "1234.5"},   {"1\u00A0234", "1234"},
         {"1'234.50", "1234.5"},    {"12,34,567.8", "1234567.8"},
         {"(1,234.50)", "-1234.5"}, {"($5)", "-5"},
         {"-$5.5", "-5.5"},         {"$-5.5", "-5.5"},
         {"5.5-", "-5.5"},          {"\u22125", "-5"},
         {"+1,5", "1.5"},           {"USD 12", "12"},
         {"0.5BTC", "0.5"},         {"1,5E+03", "1500"},
         {"0,123", "0.123"},        {"1234,567", "1234.567"},
         {"=\"12\"", "12"},         {"1.234", "1.234"},
         {"\u00A07\u00A0", "7"},    {"NaN", "NaN"}});
  check_rejected({"4.96%", "65.59K", "5 BLN", "1,23,4", "12,34.5", "1.2.3", "1,234,5", "--5", "(-5)", "$",
                  "$$5", "1 2", "5,", "0x10", "$1e", "1,000.5,5", "02.01.2024", "0,123,456"});
}

TEST_CASE_FIXTURE(LenientReading,
                  "a whole number may be written with a fraction of zeros, and is never rounded") {
  field.type = Type::Long;
  check({{"4628778.0000", "4628778"},
         {"1e3", "1000"},
         {"12,00", "12"},
         {"9223372036854775807.0", "9223372036854775807"}});
  check_rejected({"12.5", "1,5", "9223372036854775808.0", "1e-1"});
  field.type = Type::Int;
  check_rejected({"2,147,483,648"});
  field.type = Type::decimal(22, 2);
  check({{"$12,345,678,901,234,567,890.12", "12345678901234567890.12"}});
  check_rejected({"0,125"});
}

TEST_CASE_FIXTURE(
    LenientReading,
    "a lone comma or point before three digits is read as the column's other numbers show it to be meant") {
  CHECK(
      read({"1,234", "10.5", "5,678"}) ==
      "t.csv:2: column 'x' has '1,234', whose comma may stand between thousands or start a fraction\n  hint: "
      "give "
      R"(the option decimal = "." if commas stand between thousands, or decimal = "," if they start fractions)");
  CHECK(read({"1,234", "2,000,000"}) == "1234 2000000");
  CHECK(read({"1,234", "2,5"}) == "1.234 2.5");
  CHECK(read({"1.234", "2,5", "5.000,5"}) == "1234 2.5 5000.5");
  CHECK_CONTAINS(read({"1,234", "2,5", "1,000.5", "5,678"}), "decimal");
  field.type = Type::Long;
  check_ambiguous({"1,234", "12.000"}, "decimal");
  CHECK(read({"12.000", "5.0"}) == "12 5");
  CHECK(read({"12.000", "1.000.000"}) == "12000 1000000");
}

TEST_CASE_FIXTURE(LenientReading,
                  "decimal commas far behind numbers that were read with a point stop the reading") {
  Lines cells(20'000, "1.234");
  cells.insert(cells.end(), {"2,5", "3,5"});
  CHECK(read(cells).starts_with("t.csv:20002: column 'x' has '2,5', whose comma casts doubt"));
}

TEST_CASE_FIXTURE(LenientReading, "a column with both decimal commas and points is ambiguous") {
  CHECK(read({"0,5", "1.125"}) == "0.5 !");
  CHECK(read({"1.125", "0,5"}) == "! 0.5");
  CHECK(read({"1.5", "2.5", "0,5"}) == "1.5 2.5 !");
  CHECK_CONTAINS(read({"1.125", "2.5", "0,5"}), "t.csv:2: column 'x' has '1.125'");
  CHECK_CONTAINS(read({"0,5", "1.125", "2.250"}), "t.csv:3: column 'x' has '1.125', whose point may");
  CHECK_CONTAINS(read({"0,5", "1.5", "2.5"}), "whose column has both decimal commas and decimal points");
}

TEST_CASE_FIXTURE(LenientReading, "a column with several currencies is ambiguous") {
  CHECK(read({"$1", "2", "€3", "$4"}) == "1 2 ! 4");
  CHECK_CONTAINS(read({"200 NOK", "€15", "$30"}), R"(hint: give the option currency = "NOK,€")");
  options.currencies = {"$", "USD"};
  CHECK(read({"$1", "2 USD"}) == "1 2");
}

TEST_CASE_FIXTURE(LenientReading, "the option decimal fixes the decimal mark, and rejects the other style") {
  options.decimal = ',';
  CHECK(read({"1,234", "1.234", "7", "1.5", "1,234.5"}) == "1.234 1234 7 ! !");
  options.decimal = '.';
  CHECK(read({"1,234", "1.234", "1,5"}) == "1234 1.234 !");
}

TEST_CASE_FIXTURE(LenientReading, "one ambiguous row among clear ones is rejected") {
  CHECK(read({"1", "1,234", "2"}) == "1 ! 2");
  options.is_live = true;
  CHECK(read({"1,234", "5,678", "2"}) == "! ! 2");
}

TEST_CASE_FIXTURE(LenientReading, "words for no value are NULL, except in a string column") {
  const Lines words{"null", "NULL", "NA", "N/A", "n/a", "#N/A", "#N/A N/A", "-", "\\N", "None"};
  for (const Type::Kind kind : {Type::Bool, Type::Long, Type::Double, Type::Timestamp, Type::Interval}) {
    field = {"x", kind};
    CHECK(read(words) == joined(Lines(words.size(), "NULL"), " "));
  }
  field = {"x", Type::String};
  CHECK(read(words) == joined(words, " "));
  field = {"x", Type::Long, true};
  check_rejected({"NA"});
  field.default_value = 5;
  check({{"NA", "5"}});
}

struct Times : LenientReading {
  Times() { field.type = Type::Timestamp; }
};

TEST_CASE_FIXTURE(Times, "a date may be spelled in any way that has one meaning") {
  for (const std::string text : {"2024/01/02", "2024.01.02", "2024-1-2", "20240102", "02-Jan-2024",
                                 "2 January 2024", "02JAN2024", "2-Jan-24", "02.01.2024", "2. 1. 2024",
                                 "Jan 2, 2024", "Tuesday, January 2nd, 2024", "2024-Jan-02", "2024-01-02Z"})
    check({{text, "2024-01-02T00:00:00Z"}});
  for (const std::string text :
       {"2024/01/02 21:30", "2024.01.02 21:30:00", "2024-01-02 9:30 PM", "Jan 2, 2024 at 9:30:00\u202Fpm",
        "20240102-21:30:00", "20240102 213000", "20240102T213000Z", "20240102213000", "20240102;213000",
        "2024-01-02, 21:30:00", "2024.01.02D21:30:00.000000000", "2024-01-02 21:30:00 UTC",
        "2024-01-02 16:30:00 -0500", "Tue, 02 Jan 2024 23:30:00 GMT+2", "20240102 16:30:00 US/Eastern",
        "2024-01-02T22:30+01:00[Europe/Paris]", "1704231000", "1704231000000"})
    check({{text, "2024-01-02T21:30:00Z"}});
  check({{"2024-01-02 12:05 AM", "2024-01-02T00:05:00Z"},
         {"02.01.2024 09:30:00,25", "2024-01-02T09:30:00.250Z"},
         {"20240102093000123", "2024-01-02T09:30:00.123Z"},
         {"20240102 09:30:00:123", "2024-01-02T09:30:00.123Z"},
         {"0", "1970-01-01T00:00:00Z"},
         {"100000000", "1973-03-03T09:46:40Z"},
         {"2024/01/02 09:30:00.1234567896", "2024-01-02T09:30:00.123456790Z"},
         {"19750102", "1975-01-02T00:00:00Z"}});
  check_rejected({"30.02.2024", "2024/13/01", "2024-01-02 24:30", "2024-01-02 13:00 PM", "2024-01-02 9",
                  "Jan 2024", "09:30:00", "2024-01-02 09:30 Mars/Base", "2024/01-02", "2024-01-02-05:00",
                  "2 Foo 2024", "9999/01/01", "13/13/2024"});
}

TEST_CASE_FIXTURE(Times, "the order of day and month, and what a number counts, are never guessed") {
  check_ambiguous(
      {"06/02/2020", "19-11-24", "1000", "-5", "36010203", "99999999", "01-03-2024", "1/2/24 9:30",
       "24.01.02", "45293", "45293.5", "240102", "093000", "02012024", "202401020930"},
      "time_format");
  CHECK_CONTAINS(read({"1-2-24"}), R"(time_format = "%m-%d-%y" or "%d-%m-%y")");
  CHECK_CONTAINS(read({"19-11-24"}), R"(time_format = "%d-%m-%y" or "%y-%m-%d")");
}

TEST_CASE_FIXTURE(Times, "a date with one meaning shows the order of the column's later dates") {
  check({{"19-11-2024", "2024-11-19T00:00:00Z"},
         {"11/19/24", "2024-11-19T00:00:00Z"},
         {"3/3/2024", "2024-03-03T00:00:00Z"}});
  CHECK(read({"30-11-2024", "01-12-2024"}) == "2024-11-30T00:00:00Z 2024-12-01T00:00:00Z");
  CHECK(read({"06/02/2020", "05/29/2020"}) == "! 2020-05-29T00:00:00Z");
  CHECK(read({"19/11/2024", "11/19/2024"}) == "2024-11-19T00:00:00Z !");
  options.is_from_network = true;
  CHECK(read({"30-11-2024", "01-12-2024"}) == "2024-11-30T00:00:00Z !");
}

TEST_CASE_FIXTURE(Times, "time_format reads the times that need it, and other forms keep their meaning") {
  options.time_format = "%m/%d/%Y";
  check({{"06/02/2020", "2020-06-02T00:00:00Z"},
         {"6/2/20 1:05 PM", "2020-06-02T13:05:00Z"},
         {"2020-06-02", "2020-06-02T00:00:00Z"},
         {"1591056000", "2020-06-02T00:00:00Z"}});
  check_rejected({"13/02/2020"});
  check({{"03.02.2024", "2024-02-03T00:00:00Z"}});
  options.time_format = "%Y%m%d %H%M%S %f";
  check({{"20240102 170000 1230000", "2024-01-02T17:00:00.123Z"}});
  check({{"20240102 170000 1230000005", "2024-01-02T17:00:00.123000001Z"}});
  options.time_format = "%e/%m/%y %R";
  check({{"6/02/20 09:30", "2020-02-06T09:30:00Z"}});
  options.time_format = "%Y-%d-%m";
  CHECK(read({"2020-02-06", "2020-01-13"}) == "2020-06-02T00:00:00Z !");
  options.time_format = "%d%m%Y";
  CHECK(read({"02012024", "32012024"}) == "2024-01-02T00:00:00Z !");
  options.time_format = "spreadsheet";
  check({{"45293", "2024-01-02T00:00:00Z"}, {"45293.3958333333", "2024-01-02T09:30:00Z"}});
  options.time_format = "epoch";
  check({{"45293", "1970-01-01T12:34:53Z"}, {"20240102", "1970-08-23T06:15:02Z"}});
}

TEST_CASE_FIXTURE(Times, "timezone is for the times that have no zone of their own") {
  check_ambiguous({"2024-01-02 09:30 EST"}, "timezone");
  options.timezone = TimeZone("America/New_York");
  check({{"2024-01-02 09:30", "2024-01-02T14:30:00Z"},
         {"2024-07-02 09:30 EDT", "2024-07-02T13:30:00Z"},
         {"20240102", "2024-01-02T05:00:00Z"},
         {"2024-01-02T09:30:00Z", "2024-01-02T09:30:00Z"},
         {"1704187800", "2024-01-02T09:30:00Z"}});
  check_rejected({"2024-03-10 02:30"});
  check({{"2024-11-03 01:30 EDT", "2024-11-03T05:30:00Z"},
         {"2024-11-03 01:30 EST", "2024-11-03T06:30:00Z"},
         {"2024-07-02 09:30 ET", "2024-07-02T13:30:00Z"}});
  check_ambiguous({"2024-01-02 09:30 CET"}, "timezone");
  field.time_pattern = "dd MM yyyy";
  check({{"02 01 2024", "2024-01-02T05:00:00Z"}});
}

TEST_CASE_FIXTURE(Times, "the hour that clocks show twice needs an option") {
  options.timezone = TimeZone("America/New_York");
  const Lines times{"2024-11-03 01:10", "2024-11-03 01:50", "2024-11-03 01:10", "2024-11-03 01:50"};
  CHECK_CONTAINS(read(times), "showed twice\n  hint: give the option repeated_hour");
  options.repeated_hour = RepeatedHour::InOrder;
  CHECK(read(times) == "2024-11-03T05:10:00Z 2024-11-03T05:50:00Z 2024-11-03T06:10:00Z 2024-11-03T06:50:00Z");
  options.repeated_hour = RepeatedHour::First;
  CHECK(read({times[1], times[2]}) == "2024-11-03T05:50:00Z 2024-11-03T05:10:00Z");
  options.repeated_hour = RepeatedHour::Second;
  check({{times[0], "2024-11-03T06:10:00Z"}});
}

}  // namespace
}  // namespace weir::testing
