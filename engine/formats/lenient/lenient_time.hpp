#pragma once

#include <optional>
#include <string_view>

#include "base/int128.hpp"
#include "base/time/nanos.hpp"

namespace weir {

enum class DayOrder { Unknown, DayFirst, MonthFirst };

/// A date and time as people and programs write them: `2024/1/2 9:30`, `Jan 2, 2024 9:30 PM EST`,
/// `20240102-09:30:00.250`. Names are English, and a year of two digits is from 1969 to 2068.
struct LenientTime {
  /// `order` is for dates in numbers that end with the year.
  static std::optional<LenientTime> parse(std::string_view text, DayOrder order);

  /// What a clock showed, counted as if it were UTC.
  Int128 wall_time = 0;
  bool has_time_of_day = false;
  std::optional<Nanos> offset = {};
  /// If it has no offset: `US/Eastern`, `EST`.
  std::string_view zone = {};
  /// Then nothing else here holds.
  bool needs_order = false;
};

}  // namespace weir
