// Finds the time zone that a column's name states, as in `Time (CET)`, `Time(UTC+8)` or `time_utc`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time/time_zone.hpp"

namespace weir {

struct StatedZone {
  static std::optional<StatedZone> in_name(std::string_view name);

  /// The zone as the name has it.
  std::string text;
  /// Not set for an abbreviation, as countries share those.
  std::optional<TimeZone> zone = {};
  /// What must be added to a time of `zone` to give the stated one, as for UTC+8.
  Nanos offset = 0;
  /// For an abbreviation, the first letter of the zone's own. It is 0 if any zone will do: a word in lower
  /// case, such as `est`, may be no zone at all.
  char initial = 0;
};

}  // namespace weir
