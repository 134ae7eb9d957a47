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

TEST_CASE_FIXTURE(Statement, "the numbers of other sections are no evidence for the chosen one") {
  schema[1].type = Type::Double;
  options.section = "size";
  CHECK(read({"symbol;size", "A;1.125", "B;2.125", "symbol;fee", "A;1.000,5"}) == "A|1.125 B|2.125");
}

}  // namespace
}  // namespace weir::testing
