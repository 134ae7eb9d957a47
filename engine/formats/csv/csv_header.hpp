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

/// Where a field's text is in a record.
struct CellChoice {
  std::optional<std::size_t> cell = {};
  /// For a timestamp whose cell may have only the time of day.
  std::optional<std::size_t> date_cell = {};
};

/// Finds the fields of a stream among the names of a header: exactly, else ignoring case, else also spaces
/// and punctuation.
class CsvHeader {
 public:
  explicit CsvHeader(Schema fields);

  struct Fit {
    std::size_t named_fields = 0;
    std::size_t exact_names = 0;
    /// Whether rows can be read under it.
    bool is_enough = false;
  };
  Fit fit_of(std::span<const CsvCell> names) const;
  std::size_t size() const { return fields_.size(); }
  /// Whether they are called column1, column2 and so on.
  bool has_numbered_fields() const;

  /// For each field. Logs one warning if some are missing. Throws an Error if one of those needs a value, if
  /// all are missing, or if it is unclear which cell is a field's. With `refuses_misspellings`, it also
  /// throws if a field is missing and a name is unknown.
  std::vector<CellChoice> match(const CsvRecord& header, const std::string& place, bool refuses_misspellings,
                                Log& log) const;

 private:
  struct Matches {
    std::vector<CellChoice> choices;
    /// A field, and two of the cells that fit it equally well.
    std::optional<std::array<std::size_t, 3>> clash;
  };

  Matches matches_in(std::span<const CsvCell> names) const;
  /// A cell whose name is empty or repeated goes to the field that is called by its number.
  void add_unnamed(std::span<const CsvCell> names, Matches& matches) const;
  void add_dates(const std::vector<std::string>& loose_names, Matches& matches) const;

  Schema fields_;
  std::multimap<std::string, std::size_t> by_loose_name_;
};

}  // namespace weir
