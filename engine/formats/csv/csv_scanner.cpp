#include "formats/csv/csv_scanner.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {

const CsvRecord* CsvScanner::next() {
  for (std::string_view lines; !(lines = buffer_.lines()).empty();) {
    position_ = buffer_.position();
    const CsvSplitter::Outcome outcome = splitter_.split(lines);
    if (outcome == CsvSplitter::Outcome::OpenQuote) {
      check_open_quote(lines);
      return nullptr;
    }
    if (outcome == CsvSplitter::Outcome::TooManyCells) {
      buffer_.fail(position_.line, fmt::format("the row has more than {}, which is the limit",
                                               counted(kMaxCsvCells, "cell")));
    }
    const CsvRecord& record = splitter_.record();
    if (record.raw.size() > kMaxRecordBytes) buffer_.fail(position_.line, LineBuffer::too_long_cause());
    buffer_.take(record.raw.size(), 1 + (splitter_.last_opening() != nullptr ? line_ends_in(record.raw) : 0));
    if (!std::ranges::all_of(record.cells, &CsvCell::is_blank)) return &record;
  }
  if (buffer_.is_overfull()) buffer_.fail(buffer_.position().line, LineBuffer::too_long_cause());
  return nullptr;
}

void CsvScanner::check_open_quote(std::string_view lines) const {
  if (!buffer_.file_has_ended() && !buffer_.is_overfull()) return;
  buffer_.fail(position_.line + line_ends_in({lines.begin(), splitter_.last_opening()}),
               buffer_.file_has_ended()
                   ? "a quote opens here and is never closed"
                   : "a quote opens here and is still open where " + LineBuffer::too_long_cause());
}

}  // namespace weir
