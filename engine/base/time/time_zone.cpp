// Included before our forward declaration of date::time_zone, so that lint knows that the name is the
// library's.
// clang-format off
#include <date/tz.h>
// clang-format on

#include "base/time/time_zone.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "base/time/zone_abbreviation.hpp"

namespace weir {
namespace {

using date::sys_days;
using date::year;

// The system's files list clock changes up to this year, and the date library applies no rule beyond them.
constexpr year kLastListedYear{2037};

Nanos clamped(Int128 time) { return low_half(std::clamp<Int128>(time, kNoTime, kEndOfTime)); }
Nanos nanos_of(date::sys_seconds time) { return clamped(Int128{time.time_since_epoch().count()} * kSecond); }

year year_of(date::sys_seconds time) { return date::year_month_day(date::floor<date::days>(time)).year(); }

// The days between `later` and the last listed year that has the same weekdays from March on, and therefore
// the same daylight saving dates.
date::days days_since_equivalent_year(year later) {
  for (year model = kLastListedYear;; --model) {
    const date::days since = sys_days(later / 3 / 1) - sys_days(model / 3 / 1);
    if (since.count() % 7 == 0) return since;
  }
}

const date::time_zone& find_zone(std::string_view name) {
  const std::vector<date::time_zone>& zones = date::get_tzdb().zones;
  std::vector<std::string> names;
  auto found = std::ranges::lower_bound(zones, name, {}, &date::time_zone::name);
  if (found == zones.end() || found->name() != name)
    found =
        std::ranges::find_if(zones, [&](const auto& zone) { return equal_ignoring_case(zone.name(), name); });
  // `localtime` is this computer's own zone, on which no result may depend.
  if (found != zones.end() && found->name() != "localtime") return *found;
  for (const date::time_zone& zone : zones) {
    if (zone.name().find('/') != std::string::npos) names.push_back(zone.name());
  }
  const auto near = near_miss(name, names);
  throw Error(
      fmt::format("there is no time zone '{}'; {}", excerpt(name),
                  near ? fmt::format("did you mean '{}'?", *near) : "write one like 'America/New_York'"));
}

}  // namespace

std::string abbreviation_at(Nanos time, const TimeZone& zone) {
  return find_zone(zone.name()).get_info(date::sys_seconds(std::chrono::seconds(time / kSecond))).abbrev;
}

TimeZone::TimeZone(std::string_view name) {
  if (equal_ignoring_case(name, name_)) return;
  zone_ = &find_zone(name);
  name_ = zone_->name();
  cached_ = look_up(0);
}

TimeZone::UtcOffsetRange TimeZone::look_up(Nanos time) const {
  const auto second = date::floor<std::chrono::seconds>(date::sys_time<std::chrono::nanoseconds>{} +
                                                        std::chrono::nanoseconds(time));
  date::sys_info info = zone_->get_info(second);
  if (year_of(info.begin) == kLastListedYear && info.end > sys_days(year(9999) / 1 / 1)) {
    const year its_year = year_of(second);
    const date::days since = days_since_equivalent_year(its_year);
    info = zone_->get_info(second - since);
    info.begin = std::max<date::sys_seconds>(info.begin + since, sys_days(its_year / 1 / 1));
    info.end = std::min<date::sys_seconds>(info.end + since, sys_days((its_year + date::years(1)) / 1 / 1));
  }
  return {nanos_of(info.begin), nanos_of(info.end), info.offset.count() * kSecond};
}

// Returns a range that starts before `wall_time` in any zone, since every UTC offset is less than a day.
TimeZone::UtcOffsetRange TimeZone::offset_range_before(Int128 wall_time) const {
  return offset_range_at(clamped(wall_time - kDay));
}

Int128 TimeZone::first_instant_from(Int128 wall_time) const {
  UtcOffsetRange range = offset_range_before(wall_time);
  while (range.end != kEndOfTime && wall_time - range.offset >= range.end) range = offset_range_at(range.end);
  return std::max<Int128>(wall_time - range.offset, range.begin);
}

Int128 TimeZone::instant_of(Int128 wall_time) const {
  UtcOffsetRange range = offset_range_before(wall_time);
  while (range.end != kEndOfTime && range.end < wall_time + kDay) {
    const UtcOffsetRange next = offset_range_at(range.end);
    if (wall_time - next.offset < next.begin) break;
    range = next;
  }
  return wall_time - range.offset;
}

}  // namespace weir
