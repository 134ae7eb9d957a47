#include "formats/csv_reader.hpp"

#include "support/memory_file.hpp"
#include "support/memory_log.hpp"
#include "support/read_rows.hpp"

namespace weir::testing {
namespace {

struct CsvReading {
  Schema schema{{"symbol", Type::String}, {"size", Type::Long}};
  std::optional<std::size_t> time_part;
  MemoryLog log;

  Lines rows_of(const std::string& bytes) {
    const RowLayout layout(schema);
    MemoryReader file(bytes, 7);
    CsvReader reader(file, "t.csv", layout, time_part, log);
    return read_rows(reader, layout);
  }

  std::string error_reading(const std::string& bytes) {
    return error_of([&] { rows_of(bytes); });
  }
};

TEST_CASE_FIXTURE(CsvReading, "columns are found by name, and what others hold does not matter") {
  CHECK(rows_of("x,size,x,symbol\n\xFF,5,\"a\"b,IBM\n") == Lines{"IBM|5"});
  CHECK(rows_of("symbol,size").empty());
  CHECK(log.text().empty());
}

TEST_CASE_FIXTURE(CsvReading, "marks, line ends, blank rows and padding change nothing") {
  CHECK(rows_of("\xEF\xBB\xBF\r\n\"symbol\" , size\r\n,\r\n A B\t, 1 \r\r \" C \",\" 2 \"") ==
        Lines{"A B|1", " C |2"});
}

TEST_CASE_FIXTURE(CsvReading,
                  "an empty cell is the DEFAULT, else NULL, and two quotes are the empty string") {
  const std::string bytes = "symbol,size\n,1\nA,\n\"\",\"\"\n";
  CHECK(rows_of(bytes) == Lines{"NULL|1", "A|NULL", "|NULL"});
  schema = {{"symbol", Type::String, false, "?"}, {"size", Type::Long, true, 100}};
  CHECK(rows_of(bytes) == Lines{"?|1", "A|100", "|100"});
}

TEST_CASE_FIXTURE(CsvReading, "missing columns are NULL or their DEFAULT, with one warning") {
  schema.push_back({"venue", Type::String, true, "X"});
  CHECK(rows_of("symbol,Size\nA,1\nB,2\n") == Lines{"A|NULL|X", "B|NULL|X"});
  CHECK(log.text() ==
        "warning: t.csv:1: the header has no column 'size' (though it has 'Size'), 'venue', so every row has "
        "NULL "
        "or the DEFAULT there");
}

TEST_CASE_FIXTURE(CsvReading, "a missing column that is NOT NULL, or the TIME, is an error") {
  schema[1].not_null = true;
  CHECK(error_reading("\nsymbol,sise\n") ==
        "t.csv:2: the header has no column 'size' (though it has 'sise'), which the stream needs as NOT NULL "
        "or as "
        "its TIME\n  hint: the header is: symbol,sise");
  schema[1] = {"time", Type::Timestamp, true, 0};
  time_part = 1;
  CHECK_CONTAINS(error_reading("symbol\n"), "no column 'time', which the stream needs");
}

TEST_CASE_FIXTURE(CsvReading, "a header that matches nothing is an error, which tells of another separator") {
  CHECK(
      error_reading("IBM,5\n") ==
      "t.csv:1: no column matches: the header has no column 'symbol', 'size'\n  hint: the header is: IBM,5");
  CHECK_CONTAINS(error_reading("symbol;size\n"), "separated by semicolons");
  CHECK_CONTAINS(error_reading("\"Symbol\"\t\"Size\"\n"), "separated by tabs");
  CHECK_CONTAINS(error_reading("symbol|size\n"), "separated by bars");
}

TEST_CASE_FIXTURE(CsvReading, "a repeated name that is in use, and an empty file, are errors") {
  CHECK(error_reading("size,symbol,size\n") == "t.csv:1: the header has the column 'size' twice");
  for (const char* bytes : {"", "\xEF\xBB\xBF", "\n \n,\n"})
    CHECK_CONTAINS(error_reading(bytes), "t.csv: it is empty");
}

TEST_CASE_FIXTURE(CsvReading,
                  "an unreadable value rejects its row alone, and is NULL there despite a DEFAULT") {
  schema[1].default_value = 100;
  CHECK(rows_of("symbol,size\n\"A\nB\",1\nC,ten\n\"D\"x,4\nE,5") ==
        Lines{"A\nB|1", "C|NULL !2 column 'size' must be of type long, but is 'ten' @t.csv:4 <C,ten>",
              "NULL|4 !2 column 'symbol' goes on after its closing quote: '\"D\"x' @t.csv:5 <\"D\"x,4>",
              "E|5"});
}

TEST_CASE_FIXTURE(CsvReading, "bytes that are not UTF-8 reject a row, and are replaced in what tells of it") {
  CHECK(rows_of("symbol,size\ncaf\xE9,3\n").at(0) ==
        "NULL|3 !2 column 'symbol' has bytes that are not UTF-8, the only encoding supported yet: 'caf�' "
        "@t.csv:2 <caf�,3>");
}

TEST_CASE_FIXTURE(CsvReading, "NULL in a NOT NULL column has code 4, and several faults have 16") {
  schema[0].not_null = true;
  CHECK(
      rows_of("symbol,size\n,1\n,x\n") ==
      Lines{"NULL|1 !4 column 'symbol' must not be NULL @t.csv:2 <,1>",
            "NULL|NULL !16 column 'symbol' must not be NULL; column 'size' must be of type long, but is 'x' "
            "@t.csv:3 <,x>"});
}

TEST_CASE_FIXTURE(CsvReading, "a row needs the columns in use, and no filled cell beyond the header") {
  schema[1].default_value = 100;
  CHECK(rows_of("symbol,size,note\nA,1\nB\nC,3,,,\"\"\nD,Inc,4,x,\n") ==
        Lines{"A|1", "B|NULL !2 the row has 1 cell, but the header has 3 @t.csv:3 <B>", "C|3",
              "D|NULL !2 the row has 4 cells, but the header has 3 @t.csv:5 <D,Inc,4,x,>"});
}

TEST_CASE_FIXTURE(CsvReading,
                  "a tuple is NULL if all its cells are empty, and else its members have their constraints") {
  schema = {{"id", Type::Int}, {"t", Type::tuple({{"a", Type::Int, true}, {"b", Type::String, false, "x"}})}};
  CHECK(rows_of("t.b,id,t.a\n,1,\n,2,5\n") == Lines{"1|NULL", R"(2|{"a":5,"b":"x"})"});
  CHECK_CONTAINS(rows_of("t.b,id,t.a\ny,3,\n").at(0), "!4 column 't.a' must not be NULL");
  schema[1].not_null = true;
  CHECK_CONTAINS(error_reading("id,t.b\n"), "no column 't.a'");
}

TEST_CASE_FIXTURE(CsvReading, "a list is JSON and a blob is base64") {
  schema = {{"l", Type::list(Type::Int)}, {"b", Type::Blob}};
  CHECK(rows_of("l,b\n\"[1, null]\",YQ\n[],\"\"\n") == Lines{"[1,null]|YQ==", "[]|"});
  for (const char* row : {"[1.5],", "1,", "[1,", ",Y", ",YQ=", ",YQ==YQ==", ",Y?=="})
    CHECK_CONTAINS(rows_of(std::string("l,b\n") + row).at(0), "NULL|NULL !2 ");
}

}  // namespace
}  // namespace weir::testing
