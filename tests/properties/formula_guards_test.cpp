// Random text through CSV that is guarded against formulas.
#include <regex>

#include "formats/csv/csv_reader.hpp"
#include "formats/csv/csv_writer.hpp"
#include "properties/random.hpp"
#include "support/memory_file.hpp"
#include "support/memory_log.hpp"
#include "support/read_rows.hpp"

namespace weir::testing {
namespace {

std::string text_like_formula(Random& random) {
  // Half of the texts are plain enough for the reader's fast path.
  const Lines pieces = random.one_in(2) ? Lines{"'", "'", "=", "+", "-", "@", "a", "1", ".", "#", "("}
                                        : Lines{"'", "=", "-", "\t", "\r", "\n", " ", "\"", ",", "é", "a"};
  std::string text;
  for (std::int64_t count = random.below(5); count > 0; --count) text += random.one_of(pieces);
  return text;
}

void check_no_cell_is_formula(const std::string& csv) {
  static const std::regex formula(R"(^([=\t\r\n]|[-+@][\w.#%]*[^\w.#%]))");
  CsvSplitter splitter(',');
  for (std::string_view rest = csv; !rest.empty(); rest.remove_prefix(splitter.record().raw.size() + 1)) {
    REQUIRE(splitter.split(rest) == CsvSplitter::Outcome::Whole);
    for (const CsvCell& cell : splitter.record().cells)
      REQUIRE_FALSE(std::regex_search(std::string(cell.text), formula));
  }
}

TEST_CASE("guarded CSV has no formula, and all text reads back the same with guards or without") {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    Random random(seed);
    const bool has_guards = !random.one_in(4);
    const RowLayout layout(Schema{{"id", Type::Long},
                                  {random.one_of<std::string>({"s", "=", "'=", "@(s)"}), Type::String},
                                  {"b", Type::Blob}});
    const CsvWriter writer(layout,
                           has_guards ? CsvWriter::Audience::Spreadsheet : CsvWriter::Audience::Program);
    std::string csv;
    writer.append_header(csv);
    Lines expected;
    for (std::int64_t id = 0; id < 20; ++id) {
      // The base64 of the second blob starts with a plus sign.
      const std::vector<Value> values{id, text_like_formula(random),
                                      random.one_of<std::string>({"hi", "hi", "\xFB\xFF"})};
      const std::vector<std::byte> row = row_of(layout, values);
      writer.append_row(csv, row.data());
      expected.push_back(row_text(layout, row.data()));
    }
    INFO("seed ", seed, ": ", csv);
    if (has_guards) check_no_cell_is_formula(csv);
    MemoryReader file(csv, random.one_of<std::size_t>({7, 100'000}));
    MemoryLog log;
    CsvReader reader(file, "file", layout, std::nullopt, log, {.has_formula_guards = has_guards});
    REQUIRE(read_rows(reader, layout) == expected);
  }
}

}  // namespace
}  // namespace weir::testing
