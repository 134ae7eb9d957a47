#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time/time_zone.hpp"

namespace weir {

/// Which instant a local time means that clocks show twice, as they go back.
enum class RepeatedHour { First, Second, InOrder };

/// What a user has said of how a text is written. docs/connecting/importing-files.md describes each.
struct TextOptions {
  struct Match {
    std::string path;
    std::string value;
  };

  std::optional<char> delimiter = {};
  bool has_header = true;
  /// The option `spreadsheet`: whether an apostrophe before a formula in CSV is a guard, and not text.
  bool has_formula_guards = true;
  std::optional<char> decimal = {};
  /// The currencies that a number may carry. If none is given, a file may have any, and the network none.
  std::vector<std::string> currencies = {};
  std::string time_format = {};
  std::optional<TimeZone> timezone = {};
  std::optional<RepeatedHour> repeated_hour = {};
  /// Paths have dots between their keys.
  std::string root = {};
  std::vector<Match> matches = {};
  /// A live text has no end, so no row of it waits for later ones, and no doubt stops it.
  bool is_live = false;
  /// A row from the network is read as it would be alone: the reader learns nothing from other rows, and
  /// rejects a value that only they could explain.
  bool is_from_network = false;
  /// Set for a request to a table, where a misspelt name would overwrite stored values with NULL. The reader
  /// then throws an Error for a header or a message that lacks a column and has an unknown one.
  bool refuses_misspellings = false;
};

}  // namespace weir
