#include "tools/infer/table_guess.hpp"

#include <algorithm>
#include <map>

#include "formats/lenient/lenient_number.hpp"
#include "formats/lenient/lenient_time.hpp"

namespace weir::tools {
namespace {

/// A summary of one CSV record, used to tell titles, headers and data rows apart.
struct RecordShape {
  std::size_t line = 0;
  std::size_t cells = 0;
  std::size_t filled = 0;
  /// The number of cells that parse as a number or a time.
  std::size_t values = 0;
  bool is_broken = false;
};

std::vector<RecordShape> shapes_of(std::string_view lines, char delimiter) {
  std::vector<RecordShape> shapes;
  CsvSplitter splitter(delimiter);
  const char* end_of_record = lines.data();
  for (std::size_t line = 0; !lines.empty() && line < kMaxTitleLines; ++line) {
    if (lines.data() >= end_of_record && splitter.split(lines) == CsvSplitter::Outcome::Whole) {
      RecordShape shape{line, splitter.record().cells.size()};
      for (const CsvCell& cell : splitter.record().cells) {
        shape.filled += cell.text.empty() ? 0 : 1;
        shape.values +=
            LenientNumber::parse(cell.text) || LenientTime::parse(cell.text, DayOrder::Unknown) ? 1 : 0;
        shape.is_broken |= cell.form == CsvCell::Form::Broken;
      }
      if (!shape.is_broken) end_of_record = splitter.record().raw.end();
      if (shape.filled != 0) shapes.push_back(shape);
    }
    lines.remove_prefix(first_line(lines).size());
    lines.remove_prefix(lines.starts_with("\r\n") ? 2 : 1);
  }
  return shapes;
}

/// Returns the most common number of cells in a record, and how many records have that number.
std::pair<std::size_t, std::size_t> usual_width(const std::vector<RecordShape>& shapes) {
  std::map<std::size_t, std::size_t, std::greater<>> records;
  for (const RecordShape& shape : shapes) {
    if (shape.cells > 1 && !shape.is_broken) ++records[shape.cells];
  }
  const auto usual = std::ranges::max_element(records, {}, [](const auto& entry) { return entry.second; });
  if (usual == records.end()) return {1, 0};
  return *usual;
}

// The order of the delimiters breaks ties: if several split equally many lines, the commas are most likely
// inside numbers, and the bars inside text.
char likeliest_delimiter(std::string_view lines) {
  char best = ',';
  std::size_t max_records = 0;
  for (const char delimiter : {'\t', ';', ',', '|'}) {
    const std::vector<RecordShape> shapes = shapes_of(lines, delimiter);
    const std::size_t records = usual_width(shapes).second;
    if (records > max_records && records * 3 >= shapes.size())
      std::tie(best, max_records) = std::pair(delimiter, records);
  }
  return best;
}

}  // namespace

TableStart guess_table(std::string_view lines, const TextOptions& options) {
  const char delimiter = options.delimiter ? *options.delimiter : likeliest_delimiter(lines);
  std::vector<RecordShape> shapes = shapes_of(lines, delimiter);
  if (!options.has_header || shapes.empty()) return {0, delimiter, options.has_header};
  const std::size_t width = usual_width(shapes).first;
  const std::size_t max_filled = std::ranges::max(shapes, {}, &RecordShape::filled).filled;
  // A title line is narrower than the table, or is padded with empty cells. The header may be one cell short,
  // because rows may end with a delimiter that it lacks.
  const auto is_title = [&](const RecordShape& shape) {
    return shape.filled * 3 < std::min(max_filled, width) * 2 || shape.cells + 1 < width ||
           (shape.cells < width && shape.filled < max_filled);
  };
  const RecordShape first_line = shapes.front();
  const auto row = std::ranges::find_if(
      shapes, [&](const RecordShape& shape) { return shape.values != 0 && !is_title(shape); });
  if (row != shapes.end() && row != shapes.begin()) {
    // The line above the first data row is the header even if it lacks the first column's name, or if titles
    // of the same width stand above it, with a gap between.
    const RecordShape& above = row[-1];
    const bool is_first = row - 1 == shapes.begin();
    if (above.values == 0 && above.line + 1 == row->line && above.filled + 1 >= std::min(max_filled, width) &&
        (is_first || row[-2].line + 1 != above.line))
      return {above.line, delimiter};
  }
  std::erase_if(shapes, is_title);
  if (shapes.empty()) return {first_line.line, delimiter};

  const auto names = std::ranges::find(shapes, 0, &RecordShape::values);
  const bool heads_most = names != shapes.end() && names - shapes.begin() <= shapes.end() - names &&
                          names->filled >= std::min(max_filled, width) - 1;
  if (heads_most && (names == shapes.begin() || names->filled > shapes.front().filled || width == 2))
    return {names->line, delimiter};
  // A header may have numbers as names, such as years, but then the data rows have more numbers than it does.
  const bool is_row =
      shapes.front().values != 0 && (shapes.size() == 1 || shapes.front().values >= shapes[1].values);
  return {is_row ? 0 : shapes.front().line, delimiter, !is_row};
}

}  // namespace weir::tools
