// Divides time into consecutive periods, for TUMBLE, TICKS and date_trunc().
#pragma once

#include "base/time/calendar.hpp"
#include "base/time/time_zone.hpp"

namespace weir {

/// The time from which time_bucket counts, as DuckDB's does.
constexpr Int128 kOriginOfBuckets = midnight_of(std::chrono::year(2000) / 1 / 3);

/// Periods are counted from 1970, or from its first Monday if they are whole weeks. In a time zone they
/// follow the zone's wall clock, and periods shorter than a day restart at each midnight.
struct Periods {
  /// The half-open range from `start` to `end`. Either may be outside the range of a timestamp.
  struct Span {
    Int128 start;
    Int128 end;
  };

  /// Either `length` or `months` is 0. In a time zone, `length` is a whole number of days or less than one
  /// day.
  Nanos length = 0;
  std::int64_t months = 0;
  /// Shifts every boundary by this much.
  Nanos offset = 0;

  /// Returns the period that contains `time`.
  Span around(Nanos time) const { return on_wall_clock(time); }
  Span around(Nanos time, const TimeZone& zone) const;

 private:
  Span on_wall_clock(Int128 time) const;
  Span within_day(Int128 time) const;
  Int128 start_within_day(Nanos time, const TimeZone& zone) const;
  Int128 end_within_day(Nanos time, const TimeZone& zone) const;
  bool jump_is_boundary(Nanos jump, const TimeZone& zone) const;
};

/// Periods together with their time zone, if they have one.
struct Cadence {
  Periods periods;
  std::optional<TimeZone> zone = {};

  Periods::Span around(Nanos time) const { return zone ? periods.around(time, *zone) : periods.around(time); }
};

}  // namespace weir
