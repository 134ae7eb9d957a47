// The options that say how a text file is written. docs/connecting/importing-files.md describes each.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time/time_zone.hpp"

namespace weir {

/// Which instant a local time means when it occurs twice, because the clocks go back.
enum class RepeatedHour { First, Second, InOrder };

struct TextOptions {
  struct Match {
    std::string path;
    /// A `*` in it stands for any text.
    std::string value;
  };
  struct ColumnPath {
    std::string column;
    std::string path;
  };

  std::optional<char> delimiter = {};
  bool has_header = true;
  /// The title of the one section to read, or a name in its header. Empty if none is chosen.
  std::string section = {};
  /// The option `spreadsheet`: whether an apostrophe before a formula in CSV is a guard, and not text.
  bool has_formula_guards = true;
  std::optional<char> decimal = {};
  /// The currencies that a number may carry. If this is empty, a file may have any currency, and input from
  /// the network may have none.
  std::vector<std::string> currencies = {};
  std::string time_format = {};
  std::optional<TimeZone> timezone = {};
  std::optional<RepeatedHour> repeated_hour = {};
  /// `root` and `matches` select JSON messages. `columns` say where the values of columns are.
  /// JsonPaths describes their paths.
  std::string root = {};
  std::vector<Match> matches = {};
  std::vector<ColumnPath> columns = {};
  /// Live input has no end, so no row waits for later ones, and an ambiguity rejects only its own row.
  bool is_live = false;
  /// A row from the network is read as if it were alone: the reader learns nothing from other rows, and
  /// rejects a value that only other rows could explain.
  bool is_from_network = false;
  /// Set if the source reports the JSON messages that give no row. One in which no key is a column is then
  /// skipped even if a column needs a value, and is not rejected.
  bool reports_unmatched = false;
  /// Set for a request to a table, where a misspelt name would overwrite stored values with NULL. The reader
  /// then throws an Error for a header or a message that lacks a column and has an unknown one.
  bool refuses_misspellings = false;
};

}  // namespace weir
