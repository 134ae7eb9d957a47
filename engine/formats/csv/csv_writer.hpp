// Writes rows as CSV.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/row_formatter.hpp"
#include "formats/value/value_text.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// CsvReader reads these lines back unchanged, except for a row that is all NULL, which it skips.
class CsvWriter final : public RowFormatter {
 public:
  /// For a `Spreadsheet`, text that could be run as a formula gets an apostrophe in front.
  enum class Audience { Program, Spreadsheet };

  CsvWriter(const RowLayout& layout, Audience audience, TimePrecision precision = {});

  void append_header(std::string& out) const override;
  void append_row(std::string& out, const std::byte* row) const override;

 private:
  /// The columns to write, with each tuple flattened into its members.
  std::vector<Column> columns_;
  Audience audience_;
  TimePrecision precision_;
};

void append_csv_cell(std::string& out, const Column& column, const std::byte* row,
                     CsvWriter::Audience audience = CsvWriter::Audience::Program,
                     TimePrecision precision = {});

}  // namespace weir
