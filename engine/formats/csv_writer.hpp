#pragma once

#include <string>
#include <string_view>

#include "schema/row_layout.hpp"

namespace weir {

/// Makes lines of CSV that CsvReader reads back unchanged, but for a row that is all NULL.
class CsvWriter {
 public:
  /// For a spreadsheet, text that starts like a formula gets an apostrophe in front.
  enum class Audience { Program, Spreadsheet };

  CsvWriter(RowLayout layout, Audience audience) : layout_(std::move(layout)), audience_(audience) {}

  void append_header(std::string& out) const;
  void append_row(std::string& out, const std::byte* row) const;

 private:
  void append_text(std::string& out, std::string_view text) const;

  RowLayout layout_;
  Audience audience_;
};

}  // namespace weir
