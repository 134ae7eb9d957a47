// Keeps a table's footers and lines of totals out of the guesses of its columns' types.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/csv/csv_splitter.hpp"
#include "tools/infer/type_guess.hpp"

namespace weir::tools {

/// Passes the records of one table on to its columns, except for these:
/// - A line that is labelled as a total, if it stands at the end or does not fit the rows above.
/// - A line at the end that does not fit them, and that lacks a cell which every row has, or starts with a
///   word in place of a time.
class FooterFilter {
 public:
  explicit FooterFilter(std::vector<TypeGuess*> columns)
      : columns_(std::move(columns)), is_always_filled_(columns_.size(), true) {}

  void add(std::span<const CsvCell> cells, const RowLocation& location);
  /// Returns the lines that were kept out, in order. Call it at the end of the table.
  std::vector<std::uint64_t> finish();

 private:
  /// A record that is a footer unless a row follows it.
  struct Held {
    std::vector<std::string> cells;
    RowLocation location;
  };

  bool has_gap(std::span<const CsvCell> cells) const;
  bool has_label_for_time(std::span<const CsvCell> cells) const;
  bool breaks_pattern(std::span<const CsvCell> cells) const;
  void add_row(std::span<const CsvCell> cells, const RowLocation& location);
  void release_held();

  std::vector<TypeGuess*> columns_;
  std::vector<bool> is_always_filled_;
  bool has_rows_ = false;
  std::vector<Held> held_;
  std::vector<std::uint64_t> lines_;
};

}  // namespace weir::tools
