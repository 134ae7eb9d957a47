// Reads CSV records one by one from a LineBuffer.
#pragma once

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
  char delimiter() const { return splitter_.delimiter(); }
  /// Where the latest record starts.
  const LineBuffer::Position& position() const { return position_; }

 private:
  void check_open_quote(std::string_view lines) const;

  LineBuffer& buffer_;
  CsvSplitter splitter_;
  LineBuffer::Position position_;
};

}  // namespace weir
