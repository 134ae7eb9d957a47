// Reads CSV records one by one from a LineBuffer.
#pragma once

#include <functional>

#include "formats/csv/csv_splitter.hpp"
#include "formats/line_buffer.hpp"

namespace weir {

/// Records that have only blank cells are skipped.
class CsvScanner {
 public:
  CsvScanner(LineBuffer& buffer, char delimiter, bool has_formula_guards = false)
      : buffer_(buffer), splitter_(delimiter, has_formula_guards) {}

  /// Returns the next record, or null if the buffered bytes hold no more. The record is valid until the next
  /// call, or until the buffer is filled. Throws an Error for a quote that is never closed, or a record over
  /// the limits.
  const CsvRecord* next();
  /// For input that has no end, where a stray quote must not swallow the later rows. A quote is stray if a
  /// line inside it passes `is_row`, or if it does not close at the end of a cell within 1,000 lines. `next`
  /// then returns that one line as a record with no cells. Only the bytes decide, and not how they arrive.
  void reject_stray_quotes(std::function<bool(const CsvRecord&)> is_row) { is_row_ = std::move(is_row); }
  char delimiter() const { return splitter_.delimiter(); }
  /// Where the latest record starts.
  const LineBuffer::Position& position() const { return position_; }
  bool follows_empty_line() const { return position_.line == line_after_empty_; }

 private:
  void check_open_quote(std::string_view lines) const;
  /// Judges the record that has just been split from `lines`.
  bool has_stray_quote(std::string_view lines, bool is_whole) const;

  LineBuffer& buffer_;
  CsvSplitter splitter_;
  LineBuffer::Position position_;
  std::uint64_t line_after_empty_ = 0;
  std::function<bool(const CsvRecord&)> is_row_;
  CsvRecord stray_line_;
};

}  // namespace weir
