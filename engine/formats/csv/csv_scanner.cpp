#include "formats/csv/csv_scanner.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {
namespace {

constexpr std::size_t kMaxQuotedLines = 1000;

}  // namespace

const CsvRecord* CsvScanner::next() {
  for (std::string_view lines; !(lines = buffer_.lines()).empty();) {
    position_ = buffer_.position();
    const CsvSplitter::Outcome outcome = splitter_.split(lines);
    if (is_row_ && splitter_.last_opening() != nullptr && outcome != CsvSplitter::Outcome::TooManyCells &&
        has_stray_quote(lines, outcome == CsvSplitter::Outcome::Whole)) {
      stray_line_.raw = first_line(lines);
      buffer_.take(stray_line_.raw.size());
      return &stray_line_;
    }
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
    line_after_empty_ = position_.line + 1;
  }
  if (buffer_.is_overfull()) buffer_.fail(buffer_.position().line, LineBuffer::too_long_cause());
  return nullptr;
}

bool CsvScanner::has_stray_quote(std::string_view lines, bool is_whole) const {
  const CsvRecord& record = splitter_.record();
  const std::string_view text = is_whole ? record.raw : lines;
  std::size_t end = text.find_first_of("\r\n");
  if (end == std::string_view::npos) return false;
  const auto is_broken = [](const CsvCell& cell) { return cell.form == CsvCell::Form::Broken; };
  if (std::ranges::any_of(record.cells, is_broken)) return true;
  if (is_whole ? text.size() > kMaxRecordBytes : buffer_.file_has_ended() || buffer_.is_overfull())
    return true;

  // The last line of a whole record has no line end in `text`. It closes the quote, and so is not tried.
  CsvSplitter alone(splitter_.delimiter());
  for (std::size_t count = 1;; ++count) {
    const std::size_t start = text.find_first_not_of("\r\n", end);
    end = text.find_first_of("\r\n", start);
    if (end == std::string_view::npos) return false;
    if (count == kMaxQuotedLines) return true;
    if (alone.split(text.substr(start, end + 1 - start)) == CsvSplitter::Outcome::Whole &&
        is_row_(alone.record()))
      return true;
  }
}

void CsvScanner::check_open_quote(std::string_view lines) const {
  if (!buffer_.file_has_ended() && !buffer_.is_overfull()) return;
  buffer_.fail(position_.line + line_ends_in({lines.begin(), splitter_.last_opening()}),
               buffer_.file_has_ended()
                   ? "a quote opens here and is never closed"
                   : "a quote opens here and is still open where " + LineBuffer::too_long_cause());
}

}  // namespace weir
