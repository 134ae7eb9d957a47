// The engine's representation of time, and its units.
#pragma once

#include <cstdint>
#include <limits>

namespace weir {

/// A timestamp or an interval, as the engine holds it.
using Nanos = std::int64_t;

/// The value of the clock before the first timed row. It sorts before every time.
constexpr Nanos kNoTime = std::numeric_limits<Nanos>::min();
constexpr Nanos kEndOfTime = std::numeric_limits<Nanos>::max();

constexpr Nanos kMicrosecond = 1000;
constexpr Nanos kMillisecond = 1000 * kMicrosecond;
constexpr Nanos kSecond = 1000 * kMillisecond;
constexpr Nanos kMinute = 60 * kSecond;
constexpr Nanos kHour = 60 * kMinute;
constexpr Nanos kDay = 24 * kHour;
constexpr Nanos kWeek = 7 * kDay;

/// `time + span`, saturating at kNoTime and kEndOfTime.
constexpr Nanos shifted(Nanos time, Nanos span) {
  Nanos sum = 0;
  if (__builtin_add_overflow(time, span, &sum)) return span < 0 ? kNoTime : kEndOfTime;
  return sum;
}

/// The remainder of a division that rounds down, which is never negative for a positive `width`.
constexpr Nanos floor_remainder(Nanos time, Nanos width) {
  const Nanos remainder = time % width;
  return remainder < 0 ? remainder + width : remainder;
}

}  // namespace weir
