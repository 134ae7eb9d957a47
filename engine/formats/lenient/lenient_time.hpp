// Parses a date and time as people and programs write them: `2024/1/2 9:30`, `Jan 2, 2024 9:30 PM EST`,
// `20240102-09:30:00.250`.
#pragma once

#include <optional>
#include <string_view>

#include "base/int128.hpp"
#include "base/time/nanos.hpp"

namespace weir {

enum class DayOrder { Unknown, DayFirst, MonthFirst };

/// Names of months and weekdays are English, and a year of two digits is from 1969 to 2068.
struct LenientTime {
  /// `order` applies to numeric dates that end with the year, like 1/2/2024.
  static std::optional<LenientTime> parse(std::string_view text, DayOrder order);

  /// The local time that the text shows, in nanoseconds since 1970 as if it were UTC.
  Int128 wall_time = 0;
  bool has_time_of_day = false;
  std::optional<Nanos> offset = {};
  /// The name of the zone, if the text has one and no offset: `US/Eastern`, `EST`.
  std::string_view zone = {};
  /// Set if the day and month could be in either order. The other fields are then meaningless.
  bool needs_order = false;
  /// Set with `needs_order` if the year has two digits, and so could also be the first number.
  bool has_short_year = false;
};

}  // namespace weir
