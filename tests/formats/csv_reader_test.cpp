#include "formats/csv/csv_reader.hpp"

#include "support/memory_file.hpp"
#include "support/memory_log.hpp"
#include "support/read_rows.hpp"

namespace weir::testing {
namespace {

struct CsvReading {
  Schema schema{{"symbol", Type::String}, {"size", Type::Long}};
  std::optional<std::size_t> time_part;
  TextOptions options;
  MemoryLog log;

  Lines rows_of(const std::string& bytes) {
    const RowLayout layout(schema);
    MemoryReader file(bytes, 7);
    CsvReader reader(file, "t.csv", layout, time_part, log, options);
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

TEST_CASE_FIXTURE(CsvReading, "a byte order mark, line ends, blank rows and padding change nothing") {
  CHECK(rows_of("\xEF\xBB\xBF\r\n\"symbol\" , size\r\n,\r\n A B\t, 1 \r\r \" C \",\" 2 \"") ==
        Lines{"A B|1", " C |2"});
}

TEST_CASE_FIXTURE(CsvReading,
                  "an empty cell is the DEFAULT, else NULL, and two quotes are the empty string") {
  const std::string bytes = "symbol,size\n,1\nA,\n\"\",\n";
  CHECK(rows_of(bytes) == Lines{"NULL|1", "A|NULL", "|NULL"});
  schema = {{"symbol", Type::String, false, "?"}, {"size", Type::Long, true, 100}};
  CHECK(rows_of(bytes) == Lines{"?|1", "A|100", "|100"});
}

TEST_CASE_FIXTURE(CsvReading, "missing columns are NULL or their DEFAULT, with one warning") {
  schema.push_back({"venue", Type::String, true, "X"});
  CHECK(rows_of("symbol,sise\nA,1\nB,2\n") == Lines{"A|NULL|X", "B|NULL|X"});
  CHECK(log.text() ==
        "warning: t.csv:1: the header has no column 'size' (though it has 'sise'), 'venue', so every row has "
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

TEST_CASE_FIXTURE(CsvReading, "a header that matches nothing is an error") {
  CHECK(error_reading("a,b\n") ==
        "t.csv:1: no column matches: the header has no column 'symbol', 'size'\n  hint: the header is: a,b");
}

TEST_CASE_FIXTURE(CsvReading, "a repeated name that is in use, and an empty file, are errors") {
  CHECK(
      error_reading("size,symbol,size\n") ==
      "t.csv:1: the header has the column 'size' twice\n  hint: call it column1 or column3, by its position");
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

TEST_CASE_FIXTURE(CsvReading,
                  "bytes that are not UTF-8 reject a row, and are replaced in its message and raw text") {
  CHECK(rows_of("symbol,size\ncaf\xE9,3\n").at(0) ==
        "NULL|3 !2 column 'symbol' has 'caf�', whose bytes are not UTF-8: give the option encoding, as in "
        "encoding = \"windows-1252\" @t.csv:2 <caf�,3>");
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

TEST_CASE_FIXTURE(CsvReading,
                  "the header is the first line that names the columns, under any usual delimiter") {
  CHECK(rows_of("Report for 3\" disks\n\"open\nsymbol,IBM\n\nSize;Symbol\n5;A,B\n;\n") == Lines{"A,B|5"});
  CHECK(log.text() == "info: t.csv: skipped 4 lines above the header");
  CHECK(rows_of("sep=|\r\nsymbol|size\r\nA|x") ==
        Lines{"A|NULL !2 column 'size' must be of type long, but is 'x' @t.csv:3 <A|x>"});
  CHECK(rows_of("symbol\tx\tsize\n\t\t5\n A \t\t\n") == Lines{"NULL|5", "A|NULL"});
  CHECK(rows_of("title\nsymbol;other\nA;1\n") == Lines{"A|NULL"});
  CHECK(rows_of("symbol,size\nA,1\n\xEF\xBB\xBFsymbol,size\nB,2\n\"\",\"\"\n") == Lines{"A|1", "B|2"});
  CHECK_CONTAINS(error_reading("symbol~size\nA~1\n"), "give the option delimiter");
  options.delimiter = '~';
  CHECK(rows_of("symbol~size\nA;B~1\n") == Lines{"A;B|1"});
}

TEST_CASE_FIXTURE(CsvReading,
                  "a header name matches exactly, else ignoring case, else ignoring punctuation") {
  schema = {{"change", Type::Long}, {"größe_eur", Type::Long}, {"b", Type::Long}, {"B", Type::Long}};
  CHECK(rows_of("Change %,B,CHANGE,GRÖSSE (EUR),b\n1,2,3,4,5\n") == Lines{"3|4|5|2"});
  CHECK(rows_of("B\n2\n") == Lines{"NULL|NULL|NULL|2"});
  CHECK_CONTAINS(error_reading("Change %,Change $\n"), "the column 'change' may be 'Change %' or 'Change $'");
}

TEST_CASE_FIXTURE(CsvReading, "a time of day takes the date beside it") {
  schema = {{"time", Type::Timestamp}, {"timestamp", Type::Timestamp}, {"date", Type::Timestamp}};
  const Lines expected{"2024-01-02T09:30:00Z|2024-01-02T09:30:00Z|2024-01-02T00:00:00Z"};
  CHECK(rows_of("<DATE>\t<TIME>\n2024.01.02\t09:30:00\n") == expected);
  CHECK(rows_of("date,time\n20240102,093000\n") == expected);
  CHECK(rows_of("date,time\n20240102,2024-01-02T09:30Z\n") == expected);
}

TEST_CASE_FIXTURE(CsvReading, "a time of day takes the row's only date, whatever their names") {
  schema = {{"at", Type::Timestamp}};
  CHECK(rows_of("Trade Date,at\n2024-01-02 00:00:00,9:30 PM\n") == Lines{"2024-01-02T21:30:00Z"});
  CHECK_CONTAINS(error_reading("Trade Date,Value Date,at\n2024-01-02,2024-01-04,9:30\n"),
                 "whose date may be that in 'Trade Date' or in 'Value Date'");
  schema.push_back({"tag", Type::Timestamp});
  const Lines expected{"2024-01-02T09:30:00Z|2024-01-02T00:00:00Z"};
  CHECK(rows_of("tag,at\n02.01.2024,09:30\n") == expected);
  options.has_header = false;
  CHECK(rows_of("09:30,2024.01.02\n") == expected);
  options.time_format = "%H%M%S";
  CHECK(rows_of("93000,2024.01.02\n") == expected);
}

TEST_CASE_FIXTURE(CsvReading, "a date that no name pairs with the time is logged, or asked about") {
  schema = {{"time", Type::Timestamp}};
  CHECK(rows_of("day,time\n2024-01-02,09:30\n2024-01-03,09:31\n") ==
        Lines{"2024-01-02T09:30:00Z", "2024-01-03T09:31:00Z"});
  CHECK(log.text() == "info: t.csv: the times of day in 'time' take their date from 'day'");
  for (const std::string name : {"settlement_date", "Expiry Date", "ValueDate", "maturity_date"})
    CHECK_CONTAINS(error_reading(name + ",time\n2024-01-02,09:30\n"),
                   "whose date may not be that in '" + name);
  schema = {{"expiry", Type::Timestamp}, {"expiry_time", Type::Timestamp}};
  CHECK(rows_of("expiry,expiry_time\n2024-01-02,09:30\n") ==
        Lines{"2024-01-02T00:00:00Z|2024-01-02T09:30:00Z"});
  schema = {{"time", Type::Timestamp}};
  options.is_from_network = true;
  CHECK_CONTAINS(rows_of("day,time\n2024-01-02,09:30\n").at(0), "whose date may not be that in 'day'");
  CHECK(rows_of("date,time\n2024-01-02,09:30\n") == Lines{"2024-01-02T09:30:00Z"});
}

TEST_CASE_FIXTURE(CsvReading, "a zone that the header states is used, or asked about") {
  const auto time_under = [&](const std::string& name) {
    schema = {{name, Type::Timestamp}};
    return rows_of(name + "\n2024-07-02 12:00\n").at(0).substr(11, 5);
  };
  CHECK(time_under("Time(UTC+8)") == "04:00");
  CHECK(time_under("Time (GMT -05:30)") == "17:30");
  CHECK(time_under("Date/Time [America/New_York]") == "16:00");
  CHECK(time_under("Time (ms)") == "12:00");
  CHECK(time_under("Time (UTC\u22125)") == "17:00");
  CHECK(time_under("Time (London)") == "11:00");
  CHECK(time_under("Time (NY)") == "16:00");
  CHECK(time_under("Time (Hong Kong)") == "04:00");
  CHECK(time_under("est_delivery") == "12:00");
  for (const char* name : {"Time (CET)", "Time (CET/CEST)", "ET Time", "time_et", "Time (UTC+5.5)"})
    CHECK_CONTAINS(error_of([&] { time_under(name); }), "give the option timezone");
  options.timezone = TimeZone("Europe/Berlin");
  CHECK(time_under("Time (CET)") == "10:00");
  CHECK(time_under("Time (MEZ/MESZ)") == "10:00");
  CHECK_CONTAINS(error_of([&] { time_under("Time (EST/EDT)"); }), "calls EST, which is not Europe/Berlin");
  CHECK(time_under("time_utc") == "12:00");
  schema = {{"hour", Type::Timestamp}};
  CHECK(rows_of("Date (UTC+1),hour\n2024-07-02,12:00\n") == Lines{"2024-07-02T11:00:00Z"});
  options.timezone.reset();
  schema = {{"delivery_est", Type::Timestamp}};
  CHECK(rows_of("delivery_est\n2024-07-02\n") == Lines{"2024-07-02T00:00:00Z"});
}

TEST_CASE_FIXTURE(CsvReading, "a row that waits for its look-ahead is read like one that need not wait") {
  schema = {{"a", Type::Double}, {"b", Type::Double}, {"c", Type::Double}};
  for (const int rows : {1, 1000}) {
    const std::string bytes = "a;b;c\n1.000;1.028,5;1\n" + joined(Lines(rows, "1;1;2.5"), "\n");
    CHECK_CONTAINS(rows_of(bytes).at(0), "whose point may stand between thousands");
  }
}

TEST_CASE_FIXTURE(CsvReading, "each column has a decimal mark and a currency of its own") {
  schema = {{"a", Type::Double}, {"b", Type::Double}};
  CHECK(rows_of("a;b\n$1.5;€2,5\n$1.125;€3,5\n") == Lines{"1.5|2.5", "1.125|3.5"});
  CHECK_CONTAINS(rows_of("a;b\n1.5;2.5\n1.5;0,5\n").at(1), "both decimal commas and decimal points");
}

TEST_CASE_FIXTURE(CsvReading, "a time of day that has lost its zeros is never taken for an epoch") {
  schema = {{"time", Type::Timestamp}};
  CHECK_CONTAINS(rows_of("date,time\n20240102,930\n").at(0), "but is '20240102 930'; the option time_format");
  options.time_format = "%H%M%S";
  CHECK(rows_of("date,time\n20240102,930\n20240102,93000\n") ==
        Lines{"2024-01-02T00:09:30Z", "2024-01-02T09:30:00Z"});
}

TEST_CASE_FIXTURE(
    CsvReading, "several rows under a usable header are not skipped as titles in favour of a later header") {
  schema.push_back({"note", Type::String});
  CHECK_CONTAINS(error_reading("symbol,size\nA,1\nB,2\n\nsymbol,size,note\n"), "t.csv:5: another section");
  CHECK(rows_of("symbol,size\nA,1\n\nsymbol,size,note\nB,2,x\n") == Lines{"B|2|x"});
}

TEST_CASE_FIXTURE(CsvReading, "a column with no name of its own is called by its position") {
  schema = {{"column1", Type::Long}, {"a", Type::Long}, {"column4", Type::Long}, {"column2", Type::Long}};
  CHECK(rows_of(",a,b,b\n1,2,3,4\n") == Lines{"1|2|4|NULL"});
}

TEST_CASE_FIXTURE(CsvReading, "between semicolons, a column that is not in use shows the decimal mark too") {
  schema = {{"q", Type::Double}};
  CHECK(rows_of("q;p\n1.000;1.012,5\n") == Lines{"1000"});
  CHECK_CONTAINS(error_reading("q;p\n1.000;12,5\n"), "give the option decimal");
  CHECK(rows_of("q,codes\n1.000,\"12,5\"\n") == Lines{"1"});
}

TEST_CASE_FIXTURE(CsvReading, "with no header, columns go by position") {
  CHECK_CONTAINS(error_reading("A,1\n"), "give the option header = false");
  options.has_header = false;
  CHECK(rows_of("\nA,1,more\nB,2\nC\n") ==
        Lines{"A|1", "B|2", "C|NULL !2 the row has 1 cell, but the stream has 2 @t.csv:4 <C>"});
  CHECK(rows_of("A;1,0\n") == Lines{"A|1"});
  CHECK(rows_of("").empty());
  CHECK_CONTAINS(error_reading("A,B|1\n"),
                 "may be separated by ',' or by '|'\n  hint: give the option delimiter");
  options = {};
  schema = {{"column1", Type::String}, {"column2", Type::Long}};
  CHECK(rows_of("A;1\n") == Lines{"A|1"});
  CHECK(rows_of("column2,column1\n1,A\n") == Lines{"A|1"});
}

TEST_CASE_FIXTURE(
    CsvReading,
    "a few rows that are not UTF-8 are rejected, and more are an error that suggests the option encoding") {
  std::string bytes = "symbol,size\nA,1\n";
  for (int i = 0; i < 10; ++i) bytes += "\xE9,2\n";
  CHECK(rows_of(bytes).size() == 11);
  CHECK(error_reading(bytes + "\xE9,2\n") ==
        "t.csv:3: column 'symbol' has '\uFFFD', whose bytes are not UTF-8\n"
        R"(  hint: give the option encoding, as in encoding = "windows-1252")");
}

}  // namespace
}  // namespace weir::testing
