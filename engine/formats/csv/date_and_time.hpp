// Joins a time of day with the date in another cell of its row.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "formats/csv/csv_header.hpp"
#include "formats/value_reader.hpp"

namespace weir {

/// The date is in the cell that the header pairs with the time by name, or else in the row's only date. That
/// one may be another day's, so it is logged, and is ambiguous if its name says so or no one would see the
/// log.
class DateJoiner {
 public:
  using Cells = std::span<const CsvCell>;

  DateJoiner(ValueReader& values, const TextOptions& options, std::string file, Log& log);

  /// Takes the names of the file's cells.
  void start(std::vector<std::string> names);
  /// Adds a timestamp column, and tells the ValueReader of any zone that its name states.
  void add(const Column& column, const CellChoice& choice);

  /// Whether a time of day in this column must be joined even if it could be read by itself, as `153000123`
  /// could. Its rows cannot take the fast path.
  bool always_joins(const Column& column, const CellChoice& choice) const {
    return choice.date_cell || (column.type == Type::Timestamp && has_format_without_date_);
  }
  /// Reads the column if its cell has only a time of day and the row has a date. Returns false otherwise.
  bool read(const Column& column, const CellChoice& choice, Cells cells, std::byte* row, Arena& arena);

 private:
  struct CellInfo {
    std::string name;
    std::optional<StatedZone> zone = {};
    bool is_called_time = false;
    /// The word of the name that marks a day other than the row's own, such as `settle`.
    std::string_view qualifier = {};
    bool has_logged_date = false;
  };

  void add_date_cell(std::size_t cell);

  ValueReader& values_;
  std::string file_;
  Log& log_;
  bool is_from_network_;
  std::size_t time_digits_;
  bool has_format_without_date_;
  std::vector<CellInfo> cells_;
  /// The cells that may have a date: those of timestamp columns, and those named for a date.
  std::vector<std::size_t> date_cells_;
  std::string joined_;
};

}  // namespace weir
