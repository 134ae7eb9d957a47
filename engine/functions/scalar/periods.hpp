#pragma once

#include "base/time/calendar.hpp"
#include "base/time/time_zone.hpp"

namespace weir {

/// Cuts time into periods that follow each other, as TUMBLE and TICKS do.
///
/// They count from 1970, or from its first Monday if they are whole weeks. In a zone they go by its wall
/// clock, and those shorter than a day count afresh from each midnight.
struct Periods {
  /// From `start` up to `end`, either of which may be beyond what a timestamp holds.
  struct Span {
    Int128 start;
    Int128 end;
  };

  /// One of these two is 0. In a zone, a length is whole days or less than one.
  Nanos length = 0;
  std::int64_t months = 0;
  /// Moves every boundary.
  Nanos offset = 0;

  Span around(Nanos time) const { return on_wall_clock(time); }
  Span around(Nanos time, const TimeZone& zone) const;

 private:
  Span on_wall_clock(Int128 time) const;
  Span within_day(Int128 time) const;
  Int128 start_within_day(Nanos time, const TimeZone& zone) const;
  Int128 end_within_day(Nanos time, const TimeZone& zone) const;
  bool jump_is_boundary(Nanos jump, const TimeZone& zone) const;
};

/// Periods in a zone, or in none.
struct Cadence {
  Periods periods;
  std::optional<TimeZone> zone = {};

  Periods::Span around(Nanos time) const { return zone ? periods.around(time, *zone) : periods.around(time); }
};

}  // namespace weir
