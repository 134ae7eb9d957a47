// Matches the names in a CSV header with the fields of a stream.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "formats/csv/csv_splitter.hpp"
#include "schema/schema.hpp"

namespace weir {

/// Which cells of a record hold a field's text.
struct CellChoice {
  std::optional<std::size_t> cell = {};
  /// The cell with the date, for a timestamp whose own cell may hold only the time of day.
  std::optional<std::size_t> date_cell = {};
};

/// Names are matched exactly, else ignoring case, else also ignoring spaces and punctuation.
class CsvHeader {
 public:
  explicit CsvHeader(Schema fields);

  /// How well a line would serve as the header.
  struct Fit {
    std::size_t named_fields = 0;
    std::size_t exact_names = 0;
    /// Whether the line names at least one field, and every field that needs a value.
    bool is_enough = false;
  };
  Fit fit_of(std::span<const CsvCell> names) const;
  std::size_t size() const { return fields_.size(); }
  /// Whether the fields are called column1, column2 and so on.
  bool has_numbered_fields() const;

  /// Returns the cells of each field. Logs one warning if some fields are missing. Throws an Error if a
  /// missing field needs a value, if all are missing, or if two cells match a field equally well. With
  /// `refuses_misspellings`, it also throws if a field is missing and a name is unknown.
  std::vector<CellChoice> match(const CsvRecord& header, const std::string& place, bool refuses_misspellings,
                                Log& log) const;
  /// Returns the cells of each field in a file that has no header.
  std::vector<CellChoice> match_by_position() const;
  std::vector<std::string> field_names() const;

 private:
  struct Matches {
    std::vector<CellChoice> choices;
    /// The index of a field, and those of two cells that match it equally well.
    std::optional<std::array<std::size_t, 3>> clash;
  };

  Matches matches_in(std::span<const CsvCell> names) const;
  /// Assigns a cell whose name is empty or repeated to the field that is named after its position: `column3`.
  void add_unnamed(std::span<const CsvCell> names, Matches& matches) const;
  void add_dates(const std::vector<std::string>& loose_names, Matches& matches) const;

  Schema fields_;
  std::multimap<std::string, std::size_t> by_loose_name_;
};

}  // namespace weir
