// Converts between UTC and the local time of a zone in the system's time zone database.
#pragma once

#include <string>
#include <string_view>

#include "base/int128.hpp"
#include "base/time/nanos.hpp"

namespace date {
class time_zone;
}

namespace weir {

/// A time zone. It caches its last lookup, so each thread needs its own copy.
///
/// A wall time is what a local clock shows, in nanoseconds as if it were UTC. It has 128 bits so that it
/// cannot overflow.
class TimeZone {
 public:
  /// A range of time during which the offset from UTC stays the same.
  struct UtcOffsetRange {
    Nanos begin = kNoTime;
    Nanos end = kEndOfTime;
    Nanos offset = 0;
  };

  TimeZone() = default;
  /// Throws an Error that suggests a similar name if there is no such zone.
  explicit TimeZone(std::string_view name);

  const std::string& name() const { return name_; }

  UtcOffsetRange offset_range_at(Nanos time) const {
    if (zone_ != nullptr && (time < cached_.begin || time >= cached_.end)) cached_ = look_up(time);
    return cached_;
  }
  Int128 wall_time(Nanos time) const { return Int128{time} + offset_range_at(time).offset; }

  /// The first instant at which the local clock shows `wall_time`, or jumps over it.
  Int128 first_instant_from(Int128 wall_time) const;
  /// The instant of `wall_time`. If the clock shows that time twice, it is the second. A time that the clock
  /// skips is read as if the clock had not jumped.
  Int128 instant_of(Int128 wall_time) const;

 private:
  UtcOffsetRange look_up(Nanos time) const;
  UtcOffsetRange offset_range_before(Int128 wall_time) const;

  std::string name_ = "UTC";
  const date::time_zone* zone_ = nullptr;
  mutable UtcOffsetRange cached_;
};

}  // namespace weir
