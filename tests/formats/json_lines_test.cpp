#include "formats/json/json_lines_reader.hpp"
#include "support/memory_file.hpp"
#include "support/memory_log.hpp"
#include "support/read_rows.hpp"

namespace weir::testing {
namespace {

struct JsonReading {
  Schema schema{{"a", Type::Long}, {"s", Type::String}};
  TextOptions options;
  MemoryLog log;

  Lines rows_of(const std::string& bytes) {
    const RowLayout layout(schema);
    MemoryReader file(bytes, bytes.size() < 1000 ? 7 : std::string::npos);
    JsonLinesReader reader(file, "t.jsonl", layout, log, options);
    return read_rows(reader, layout);
  }

  std::string row_of(const std::string& line) {
    const std::string row = rows_of(line).at(0);
    return row.substr(0, row.find(" @t.jsonl"));
  }
};

TEST_CASE_FIXTURE(JsonReading, "keys come in any order, with escapes, and others are skipped") {
  CHECK(rows_of(
            "\xEF\xBB\xBF{\"s\": \"\\u00e9\\n\", \"x\": [{\"a\": 9}], \"\\u0061\": 1}\r\n\r\n {\"a\": null} "
            "\n{\"A\": 2, \"a\": \" 3 \", \"s\": 1.50}") == Lines{"1|é\n", "NULL|NULL", "3|1.50"});
  CHECK(log.text().empty());
}

TEST_CASE_FIXTURE(JsonReading,
                  "a line that is not JSON is rejected wherever its fault is, and the next is read") {
  for (const std::string line : {R"({"a": 1)",
                                 R"({"a": 1}})",
                                 R"({"a": 1} {"a": 2})",
                                 R"({"a": 1,})",
                                 R"({"a" 1})",
                                 R"({a: 1})",
                                 R"({"a": 01})",
                                 R"({"x": tru})",
                                 R"({"x": nul})",
                                 R"({"x": nullx})",
                                 R"({"x": 1.})",
                                 R"({"x": NaNa})",
                                 R"({"x": [1 2]})",
                                 R"({"x": [1,]})",
                                 R"({"x": [1}})",
                                 R"({"x": "\q"})",
                                 R"({"x": "open})",
                                 R"({"x": {"y"}})",
                                 "[1]",
                                 "1",
                                 "null",
                                 "\"a\"",
                                 "}"}) {
    CAPTURE(line);
    const Lines rows = rows_of("{\"a\": 1}\n" + line + "\n{\"a\": 2}\n");
    REQUIRE(rows.size() == 3);
    CHECK(rows[1].starts_with("NULL|NULL !2 the line is not a JSON object: "));
    CHECK_CONTAINS(rows[1], " @t.jsonl:2 <");
    CHECK(rows[2] == "2|NULL");
  }
}

TEST_CASE_FIXTURE(JsonReading, "the rejection of bytes that are not UTF-8 suggests the option encoding") {
  CHECK_CONTAINS(row_of("{\"x\": \"\xFF\"}"), "not UTF-8: give the option encoding");
}

TEST_CASE_FIXTURE(JsonReading, "a value of the wrong type, or a second one, is rejected") {
  CHECK(row_of(R"({"a": true, "s": "x"})") == "NULL|x !2 column 'a' must be of type long, but is 'true'");
  CHECK(row_of(R"({"a": 1, "s": [1]})") == "1|NULL !2 column 's' must be of type string, but is '[...]'");
  CHECK(row_of(R"({"a": 1, "a": 2, "a": 3})") == "NULL|NULL !2 column 'a' has a second value: '2'");
}

TEST_CASE_FIXTURE(JsonReading, "a decimal keeps all its digits") {
  schema = {{"d", Type::decimal(38, 2)}};
  CHECK(row_of(R"({"d": 123456789012345678901234567890123456.78})") ==
        "123456789012345678901234567890123456.78");
  CHECK(row_of(R"({"d": 123456789012345678901234567890 })") == "123456789012345678901234567890.00");
  CHECK_CONTAINS(row_of(R"({"x": 1e999, "d": 1e400})"), "NULL !8 ");
  CHECK(row_of(R"({"d": -15e-2})") == "-0.15");
  CHECK(row_of(R"({"d": 0.001})") == "NULL !8 column 'd' is decimal(38,2), but '0.001' has too many digits");
}

TEST_CASE_FIXTURE(JsonReading,
                  "a missing key takes the DEFAULT, and null does so only in a NOT NULL column") {
  schema = {{"a", Type::Long, false, std::int64_t{1}},
            {"b", Type::Long, true, std::int64_t{2}},
            {"c", Type::Long, true}};
  CHECK(row_of(R"({"c": 3})") == "1|2|3");
  CHECK(row_of(R"({"a": null, "b": null, "c": null})") == "NULL|2|NULL !4 column 'c' must not be NULL");
}

TEST_CASE_FIXTURE(JsonReading, "constraints hold inside tuples and lists") {
  schema = {
      {"legs", Type::list(Type::tuple({{"id", Type::Int, true}, {"venue", Type::string(2), false, "X"}}))}};
  CHECK(row_of(R"({"legs": [{"id": 1}, null]})") == R"([{"id":1,"venue":"X"},null])");
  CHECK(row_of(R"({"legs": [{}, {}]})") == "NULL !4 column 'legs[].id' must not be NULL");
  CHECK(row_of(R"({"legs": [{"id": 1, "venue": "abc"}]})") ==
        "NULL !8 column 'legs[].venue' is string(2), but 'abc' has too many characters");
}

TEST_CASE_FIXTURE(JsonReading, "a column that no line has gets one warning") {
  rows_of("{\"S\": \"x\", \"a\": 0}\n{\"a\": 1}\n");
  CHECK(log.text() ==
        "warning: t.jsonl: no line has the key 's' (though it has 'S'), so every row has NULL or the DEFAULT "
        "there");
}

TEST_CASE_FIXTURE(JsonReading, "a member of a tuple that no line has gets a warning") {
  schema = {{"t", Type::tuple(schema)}};
  rows_of(R"({"t": {"A": 1, "s": "x"}})");
  CHECK_CONTAINS(log.text(), "no line has the key 'a' (though it has 'A') in 't', so");
}

TEST_CASE_FIXTURE(JsonReading, "a file in which no key matches is an error") {
  CHECK_CONTAINS(error_of([&] { rows_of("{\"b\": 1}\n"); }), "t.jsonl: no column matches");
}

TEST_CASE_FIXTURE(JsonReading, "nesting and length have limits") {
  const auto nested = [](std::size_t depth) {
    return R"({"a": 1, "x": )" + std::string(depth, '[') + std::string(depth, ']') + "}";
  };
  CHECK(row_of(nested(190)) == "1|NULL");
  CHECK_CONTAINS(row_of(nested(100'000)), "nested too deeply");
  CHECK_CONTAINS(error_of([&] { rows_of("{}\n" + std::string(kMaxRecordBytes + 1, ' ') + "\n"); }),
                 "t.jsonl:2: the row is longer than 16 MiB");
}

TEST_CASE_FIXTURE(JsonReading,
                  "a key may be spelled otherwise, unless case is all that tells it from another") {
  schema = {{"bid_size", Type::Long}, {"b", Type::Long}};
  CHECK(rows_of(R"({"bidSize": "1,000,000", "B": 2})") == Lines{"1000000|NULL"});
  CHECK(rows_of(R"({"Bid_Size": 1, "bid_size": 2, "b": 3.0})"
                "\n"
                R"({"Bid_Size": 1, "b": 4})") == Lines{"2|3", "NULL|4"});
  CHECK_CONTAINS(row_of(R"({"BidSize": 1, "bid size": 2})"), "has a second value");
}

TEST_CASE_FIXTURE(JsonReading, "root and match pick messages, and an array has one in each element") {
  const std::string bytes = R"({"ok": true}
{"in": {"data": {"e": "trade", "n": {"v": 1}, "a": 1}}}
{"in": {"data": [{"e": "quote", "a": 2}, {"e": "trade", "n": {"v": 1}, "a": "x"} , {"e": "trade", "n": {"v": 1}, "a": 4}]}}
{"in": {"data": {"e": "trade", "n": {"v": 2}, "a": 5}}})";
  schema.pop_back();
  CHECK(error_of([&] { rows_of(bytes); }) ==
        "t.jsonl:2: no column matches a key of the line, but some match inside 'in.data'\n"
        R"(  hint: give the option root = "in.data")");
  options = {.root = "in.data", .matches = {{"e", "trade"}, {"n.v", "1"}}};
  CHECK(
      rows_of(bytes) ==
      Lines{
          "1",
          R"(NULL !2 column 'a' must be of type long, but is 'x' @t.jsonl:3 <{"e": "trade", "n": {"v": 1}, "a": "x"}>)",
          "4"});
  CHECK(log.text() == "info: t.jsonl: skipped 3 messages by root or match");
}

TEST_CASE_FIXTURE(JsonReading,
                  "a message in which no key is a column is skipped, unless a column needs a value") {
  const std::string bytes = "{\"id\": 1}\n{\"a\": 1, \"s\": \"x\"}\n{}\n";
  CHECK(rows_of(bytes) == Lines{"1|x"});
  CHECK(log.text() == "warning: t.jsonl: skipped 2 messages in which no key is a column");
  schema[0].not_null = true;
  CHECK(rows_of(bytes).size() == 3);
  options.reports_unmatched = true;
  CHECK(rows_of(bytes) == Lines{"1|x"});
}

TEST_CASE_FIXTURE(JsonReading,
                  "root passes through arrays, and the nearest envelope gives a column or a match") {
  const std::string bytes =
      R"({"k": "outer", "events": [{"k": "one", "rows": [{"a": 1}, {"a": "2,000", "k": "own"}]},)"
      R"( {"rows": {"a": "3,000,000", "s": "unused"}}, 7]})";
  options = {.root = "events.rows", .columns = {{"s", "k"}}};
  CHECK(rows_of(bytes) == Lines{"1|one", "2000|own", "3000000|outer"});
  options.matches = {{"k", "o*e*"}};
  CHECK(rows_of(bytes) == Lines{"1|one", "3000000|outer"});
  options.matches = {{"$.k", "outer"}, {"k", "*ne"}};
  CHECK(rows_of(bytes) == Lines{"1|one"});
  options.matches = {{"k", "on*ne"}};
  CHECK(rows_of(bytes).empty());
}

TEST_CASE_FIXTURE(JsonReading, "columns come from an array by position, and never from the array around it") {
  const std::string bytes = R"([5, [["1", "x"], ["2"]], "trade", "P"]
[5, ["3", "y"], "trade", "Q"]
[5, [["4", "z"]], "book", "R"])";
  options = {.root = "2", .matches = {{"$.-2", "trade"}}, .columns = {{"a", "1"}, {"s", "2"}}};
  CHECK(rows_of(bytes) == Lines{"1|x", "2|NULL", "3|y"});
  options.columns = {{"a", "-2"}, {"s", "$.-1"}};
  CHECK(rows_of(bytes) == Lines{"1|P", "NULL|P", "3|Q"});
  options = {.columns = {{"a", "c"}, {"s", "-1"}}};
  CHECK(row_of(R"([5, {"b": 1}, {"c": 2}, "P"])") == "2|P");
  CHECK(rows_of(R"([[{"c": "x"}, "P"] ])") ==
        Lines{R"(NULL|P !2 column 'a' must be of type long, but is 'x' @t.jsonl:1 <[{"c": "x"}, "P"]>)"});
}

TEST_CASE_FIXTURE(JsonReading, "an array fills a tuple by position") {
  schema = {{"levels", Type::list(Type::tuple(schema))}};
  CHECK(row_of(R"({"levels": [["1", "x", 9], [2, null]]})") == R"([{"a":1,"s":"x"},{"a":2,"s":null}])");
  CHECK_CONTAINS(row_of(R"({"levels": [[1]]})"), "has more members than the array '[1]'");
}

TEST_CASE_FIXTURE(JsonReading, "the rows of a message cannot repeat its envelope without limit") {
  options = {.root = "d", .columns = {{"s", "big"}}};
  const Lines rows = rows_of(R"({"big": ")" + std::string(10'000, 'x') + R"(", "d": [)" +
                             joined(Lines(1000, "{}")) + "]}\n" + R"({"d": {"a": 1}})");
  REQUIRE(rows.size() < 400);
  CHECK_CONTAINS(rows[rows.size() - 2], "take too much from their envelope");
  CHECK(rows.back() == "1|NULL");
}

TEST_CASE_FIXTURE(JsonReading, "the words that Python writes for numbers are read") {
  schema = {{"a", Type::Long}, {"x", Type::list(Type::Double)}};
  CHECK(row_of(R"({"a": NaN, "x": [NaN, Infinity, -Infinity]})") == R"(NULL|["NaN","inf","-inf"])");
}

TEST_CASE_FIXTURE(JsonReading, "an indented document gives its objects") {
  const std::string array =
      "[\r\n {\r\n  \"a\": \"1,000\",\r\n  \"s\": \"}\\\"\"\r\n }, {\"a\": \"1,000,000\"},\r\n 7\r\n";
  CHECK(rows_of(array + "]\r\n") ==
        Lines{"1000|}\"", "1000000|NULL",
              "NULL|NULL !2 the line is not a JSON object: it starts with neither { nor [ @t.jsonl:6 <7>"});
  CHECK(error_of([&] { rows_of(array); }) ==
        "t.jsonl:7: the JSON document is cut off: a bracket is never closed");
  CHECK(error_of([&] { rows_of("\n{\n"); }) ==
        "t.jsonl:2: the JSON document is cut off: a bracket is never closed");
  options.root = "data";
  CHECK(rows_of("{\n \"data\": [\n  {\"a\": 1},\n  {\"a\": 2}\n ]\n}\n{\n \"data\": {\"a\": 3}\n}") ==
        Lines{"1|NULL", "2|NULL", "3|NULL"});
}

TEST_CASE_FIXTURE(JsonReading, "an array on one line may be longer than a row may") {
  const std::string element = R"({"a": 1, "x": ")" + std::string(10'000, 'x') + "\"}";
  CHECK(rows_of("[" + joined(Lines(2000, element)) + "]") == Lines(2000, "1|NULL"));
}

TEST_CASE_FIXTURE(JsonReading, "a look ahead from within an array loses and repeats nothing") {
  options.matches = {{"s", "k"}};
  CHECK(rows_of(R"([{"a": 1, "s": "k"}, {}, {"a": "2,000", "s": "k"}, {}, {"a": "3,000,000", "s": "k"}])") ==
        Lines{"1|k", "2000|k", "3000000|k"});
  CHECK(log.text() == "info: t.jsonl: skipped 2 messages by root or match");
}

}  // namespace
}  // namespace weir::testing
