#include "formats/json_lines_reader.hpp"
#include "support/memory_file.hpp"
#include "support/memory_log.hpp"
#include "support/read_rows.hpp"

namespace weir::testing {
namespace {

struct JsonReading {
  Schema schema{{"a", Type::Long}, {"s", Type::String}};
  MemoryLog log;

  Lines rows_of(const std::string& bytes) {
    const RowLayout layout(schema);
    MemoryReader file(bytes, bytes.size() < 1000 ? 7 : std::string::npos);
    JsonLinesReader reader(file, "t.jsonl", layout, log);
    return read_rows(reader, layout);
  }

  std::string row_of(const std::string& line) {
    const std::string row = rows_of(line).at(0);
    return row.substr(0, row.find(" @t.jsonl"));
  }
};

TEST_CASE_FIXTURE(JsonReading, "keys come in any order, with escapes, and others are skipped") {
  CHECK(rows_of("\xEF\xBB\xBF{\"s\": \"\\u00e9\\n\", \"x\": [{\"a\": 9}], \"\\u0061\": 1}\r\n\r\n {} "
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
                                 R"({"x": NaN})",
                                 R"({"x": [1 2]})",
                                 R"({"x": [1,]})",
                                 R"({"x": [1}})",
                                 R"({"x": "\q"})",
                                 R"({"x": "open})",
                                 R"({"x": {"y"}})",
                                 "{\"x\": \"\xFF\"}",
                                 "[1]",
                                 "1",
                                 "null",
                                 "\"a\"",
                                 "}"}) {
    CAPTURE(line);
    const Lines rows = rows_of("{}\n" + line + "\n{\"a\": 2}\n");
    REQUIRE(rows.size() == 3);
    CHECK(rows[1].starts_with("NULL|NULL !2 the line is not a JSON object: "));
    CHECK_CONTAINS(rows[1], " @t.jsonl:2 <");
    CHECK(rows[2] == "2|NULL");
  }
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

TEST_CASE_FIXTURE(JsonReading, "a missing key takes the DEFAULT, and null does only where it must") {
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
  rows_of("{\"S\": \"x\"}\n{\"a\": 1}\n");
  CHECK(log.text() ==
        "warning: t.jsonl: no line has the key 's' (though it has 'S'), so every row has NULL or the DEFAULT "
        "there");
}

TEST_CASE_FIXTURE(JsonReading, "so does a member of a tuple") {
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
  CHECK_CONTAINS(error_of([&] { rows_of("{}\n" + std::string(kLargestRecord + 1, ' ') + "\n"); }),
                 "t.jsonl:2: the row is longer than 16 MiB");
}

}  // namespace
}  // namespace weir::testing
