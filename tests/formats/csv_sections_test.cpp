#include "formats/csv/csv_reader.hpp"
#include "support/memory_file.hpp"
#include "support/memory_log.hpp"
#include "support/read_rows.hpp"

namespace weir::testing {
namespace {

struct Statement {
  Schema schema{{"symbol", Type::String}, {"size", Type::Long}};
  TextOptions options;

  /// Returns the rows with spaces between and `!` for a rejected one, or else the error that stops the
  /// reading. Checks that neither depends on the line ends, or on how the bytes arrive.
  std::string read(const Lines& lines) const {
    std::string whole = read_bytes(joined(lines, "\n"), std::string::npos);
    for (const char* line_end : {"\n", "\r\n", "\r"}) {
      for (const std::size_t chunk_size : {1, 2, 7})
        CHECK(read_bytes(joined(lines, line_end) + line_end, chunk_size) == whole);
    }
    return whole;
  }

  std::string read_bytes(const std::string& bytes, std::size_t chunk_size) const try {
    const RowLayout layout(schema);
    MemoryReader file(bytes, chunk_size);
    MemoryLog log;
    CsvReader reader(file, "t.csv", layout, std::nullopt, log, options);
    Lines rows = read_rows(reader, layout);
    for (std::string& row : rows) row = row.find(" !") == std::string::npos ? row : "!";
    return joined(rows, " ");
  } catch (const Error& error) {
    return error.what();
  }
};

TEST_CASE_FIXTURE(Statement, "a later header stops the reading, and the error names both sections") {
  CHECK(read({"symbol,size", "A,1", "", "Fees", "kind,fee", "wire,2"}) ==
        "t.csv:4: another section starts here, under its own header\n  hint: give the option "
        R"(section = "symbol" to read only the rows above it, or section = "Fees" for those below)");
  CHECK(read({"symbol,size", "A,1", "", "kind,fee", "wire,2"}).starts_with("t.csv:4: another section"));
  CHECK(read({"symbol,size", "A,1", "symbol,fee", "A,2"}).starts_with("t.csv:3: another section"));
  CHECK(read({"symbol,size", "A,1", "kind,fee,tax", "wire,2,0"}).starts_with("t.csv:3: another section"));
  CHECK(read({"symbol,size", "A,1", "size,symbol", "2,B"}).starts_with("t.csv:3: another section"));
}

TEST_CASE_FIXTURE(Statement, "a bad row, a footer, a row of units or a repeated header is not a section") {
  CHECK(read({"symbol,size", "symbol,lots", "A,1"}) == "! A|1");
  CHECK(read({"symbol,size", "A,1", "B,ten", "C,3"}) == "A|1 ! C|3");
  CHECK(read({"symbol,size", "", "A,1", "", "B,ten", "", "C,3"}) == "A|1 ! C|3");
  CHECK(read({"symbol,size", "A,1", "", "Prices are late, and no advice"}) == "A|1 !");
  CHECK(read({"symbol,size", "A,1", "Page two", "symbol,size", "B,2"}) == "A|1 ! B|2");
}

TEST_CASE_FIXTURE(Statement, "the option section takes a title, or a name in a header") {
  const Lines lines{"Buys", "symbol,size",     "A,1",   "", "Sells", "symbol,size", "B,2",
                    "",     "symbol,size,fee", "C,3,0", "", "Buys",  "symbol,size", "D,4"};
  options.section = "Buys";
  CHECK(read(lines) == "A|1 D|4");
  options.section = "sells";
  CHECK(read(lines) == "B|2");
  options.section = "fee";
  CHECK(read(lines) == "C|3");
  options.section = "Loans";
  CHECK(read(lines).starts_with("cannot read t.csv: it has no section 'Loans'"));
}

TEST_CASE_FIXTURE(Statement, "a row of text is no header, with or without the option") {
  for (const char* section : {"", "symbol"}) {
    options.section = section;
    CHECK(read({"symbol,side,size", "A,buy,1", "", "B,sell,pending", "C,buy,3"}) == "A|1 ! C|3");
    CHECK(read({"symbol,state,size", "A,ok,1", "B,state,x", "C,ok,3"}) == "A|1 ! C|3");
    CHECK(read({"symbol,side,size", "A,buy,1", "", "B,open,", "C,sell,3"}) == "A|1 B|NULL C|3");
    CHECK(read({"symbol,kind,size", "A,stock,1", "Bonds,,", "USD,cash,", "C,bill,3"}) ==
          "A|1 Bonds|NULL USD|NULL C|3");
    CHECK(read({"Deals,Header,symbol,size", "Deals,Data,A,1", "Deals,Sum,A,", "Deals,Data,B,2"}) ==
          "A|1 A|NULL B|2");
    CHECK(read({"symbol,size", "A,1", R"("symbol","size")", "B,2", "Symbol,SIZE", "C,3"}) == "A|1 B|2 C|3");
  }
  schema[1].type = Type::String;
  CHECK(read({"Info,Header,symbol,size", "Info,Data,A,big", "Info,Data,B,small", "Info,Data,C,3"}) ==
        "A|big B|small C|3");
}

TEST_CASE_FIXTURE(Statement, "the chosen section ends at any later header") {
  options.section = "size";
  for (const char* later :
       {"size,symbol,size|2,B,2", "Held|name,value,value|B,5,3", "Held|name,units||B,5",
        "Held|name,units|Stocks|B,5", "|name,units,cost||B,5,3", "Gains 2024 to date|asset,2023,2024|B,5,3",
        "Futures|day,kind,fee||Notes|none yet", "symbol,code,meaning|B,O,opening"}) {
    Lines lines{"symbol,size", "A,1", ""};
    for (const char* c = later; *c != 0; ++c)
      *c == '|' ? void(lines.emplace_back()) : lines.back().push_back(*c);
    CAPTURE(later);
    CHECK(read(lines) == "A|1");
  }
}

TEST_CASE("the log says once where a section ends, and how many lines are skipped") {
  const RowLayout layout(Schema{{"size", Type::Double}});
  MemoryReader file(
      "Buys\nsymbol,size\nA,\"1,000\"\nFees\nkind,fee\nwire,2\nBuys\nsymbol,size\nB,\"1,000.5\"\nTax\nyear,"
      "due\n1,2\n3,4\n",
      7);
  MemoryLog log;
  CsvReader reader(file, "t.csv", layout, std::nullopt, log, {.section = "Buys"});
  CHECK(read_rows(reader, layout) == Lines{"1000", "1000.5"});
  CHECK(log.messages() == Lines{"info: t.csv:4: the section 'Buys' ends here; skipped 3 lines",
                                "info: t.csv:10: the section 'Buys' ends here; skipped 4 lines"});
}

TEST_CASE_FIXTURE(Statement, "the numbers of other sections are no evidence for the chosen one") {
  schema[1].type = Type::Double;
  options.section = "size";
  CHECK(read({"symbol;size", "A;1.125", "B;2.125", "symbol;fee", "A;1.000,5"}) == "A|1.125 B|2.125");
}

}  // namespace
}  // namespace weir::testing
