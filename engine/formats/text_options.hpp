#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time_zone.hpp"

namespace weir {

/// Which instant a local time means that clocks show twice, as they go back.
enum class RepeatedHour { First, Second, InOrder };

/// What a user has said of how a text is written. docs/exports.md describes each.
struct TextOptions {
  struct Match {
    std::string path;
    std::string value;
  };

  std::optional<char> delimiter = {};
  bool has_header = true;
  std::optional<char> decimal = {};
  std::string time_format = {};
  std::optional<TimeZone> timezone = {};
  std::optional<RepeatedHour> repeated_hour = {};
  /// Paths have dots between their keys.
  std::string root = {};
  std::vector<Match> matches = {};
  /// A live text has no end, so no row of it waits for later ones, and no doubt stops it.
  bool is_live = false;
};

}  // namespace weir
