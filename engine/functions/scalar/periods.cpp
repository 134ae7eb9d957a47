#include "functions/scalar/periods.hpp"

#include <algorithm>

namespace weir {

Periods::Span Periods::on_wall_clock(Int128 time) const {
  if (months != 0) {
    const std::int64_t first =
        low_half(floor_quotient(WallTime(time - offset).months_since_1970(), months)) * months;
    return {start_of_month(first) + offset, start_of_month(first + months) + offset};
  }
  const Int128 origin = Int128{offset} + (length % kWeek == 0 ? kFirstMonday : 0);
  const Int128 start = origin + floor_quotient(time - origin, length) * length;
  return {start, start + length};
}

Periods::Span Periods::within_day(Int128 time) const {
  const Nanos into_day = WallTime(time - offset).time_of_day;
  const Int128 start = time - into_day % length;
  return {start, std::min(start + length, time - into_day + kDay)};
}

bool Periods::jump_is_boundary(Nanos jump, const TimeZone& zone) const {
  const Int128 start = within_day(zone.wall_time(jump)).start;
  return start == zone.wall_time(jump) || start != within_day(zone.wall_time(jump - 1)).start;
}

Int128 Periods::start_within_day(Nanos time, const TimeZone& zone) const {
  const TimeZone::UtcOffsetRange stretch = zone.offset_range_at(time);
  const Int128 start = within_day(zone.wall_time(time)).start - stretch.offset;
  if (start >= stretch.begin || stretch.begin == kNoTime) return start;
  return jump_is_boundary(stretch.begin, zone) ? stretch.begin : start_within_day(stretch.begin - 1, zone);
}

Int128 Periods::end_within_day(Nanos time, const TimeZone& zone) const {
  const TimeZone::UtcOffsetRange stretch = zone.offset_range_at(time);
  const Int128 end = within_day(zone.wall_time(time)).end - stretch.offset;
  if (end < stretch.end || stretch.end == kEndOfTime) return end;
  return jump_is_boundary(stretch.end, zone) ? stretch.end : end_within_day(stretch.end, zone);
}

// When the wall clock is set back, the repeated hour is two one-hour periods, but a day begins only once.
Periods::Span Periods::around(Nanos time, const TimeZone& zone) const {
  if (months == 0 && length < kDay) return {start_within_day(time, zone), end_within_day(time, zone)};
  Span wall_span = on_wall_clock(zone.wall_time(time));
  if (zone.first_instant_from(wall_span.end) <= time) wall_span = on_wall_clock(wall_span.end);
  return {zone.first_instant_from(wall_span.start), zone.first_instant_from(wall_span.end)};
}

}  // namespace weir
