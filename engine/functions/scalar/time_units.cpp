#include "functions/scalar/time_units.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"

namespace weir {

struct TimeUnit::Definition {
  std::string_view names;
  std::int64_t (*part_of)(const WallTime&);
  Periods periods = {};
};

namespace {

using Whole = std::int64_t;
using Time = const WallTime&;

constexpr auto kUnits = std::to_array<TimeUnit::Definition>({
    {"year years y yr", [](Time t) -> Whole { return t.year(); }, {.months = 12}},
    {"quarter quarters", [](Time t) -> Whole { return (t.month() + 2) / 3; }, {.months = 3}},
    {"month months mon", [](Time t) -> Whole { return t.month(); }, {.months = 1}},
    {"week weeks w weekofyear", [](Time t) -> Whole { return t.iso_week(); }, {kWeek}},
    {"day days d dayofmonth", [](Time t) -> Whole { return t.day_of_month(); }, {kDay}},
    {"hour hours h hr", [](Time t) { return t.time_of_day / kHour; }, {kHour}},
    {"minute minutes m min", [](Time t) { return t.time_of_day % kHour / kMinute; }, {kMinute}},
    {"second seconds s sec", [](Time t) { return t.time_of_day % kMinute / kSecond; }, {kSecond}},
    {"millisecond milliseconds ms",
     [](Time t) { return t.time_of_day % kMinute / kMillisecond; },
     {kMillisecond}},
    {"microsecond microseconds us",
     [](Time t) { return t.time_of_day % kMinute / kMicrosecond; },
     {kMicrosecond}},
    {"nanosecond nanoseconds ns", [](Time t) { return t.time_of_day % kMinute; }, {1}},
    {"dow dayofweek weekday", [](Time t) -> Whole { return t.weekday(); }},
    {"isodow", [](Time t) -> Whole { return t.iso_weekday(); }},
    {"doy dayofyear", [](Time t) -> Whole { return t.day_of_year(); }},
    {"isoyear", [](Time t) -> Whole { return t.thursday().year(); }},
    {"yearweek", [](Time t) -> Whole { return t.thursday().year() * 100 + t.iso_week(); }},
});

const TimeUnit::Definition& unit_named(std::string_view name) {
  std::vector<std::string> usual_names;
  for (const TimeUnit::Definition& unit : kUnits) {
    const std::vector<std::string> names = words_of(unit.names);
    if (std::ranges::count(names, lower_case(name)) != 0) return unit;
    usual_names.push_back(names.front());
  }
  throw Error(fmt::format("'{}' is not a part of a time, as are {}", excerpt(name), joined(usual_names)));
}

}  // namespace

TimeUnit::TimeUnit(std::string_view name) : definition_(&unit_named(name)) {}

std::int64_t TimeUnit::part_of(const WallTime& time) const { return definition_->part_of(time); }

const Periods& TimeUnit::periods() const {
  const Periods& periods = definition_->periods;
  if (periods.length != 0 || periods.months != 0) return periods;
  throw Error(fmt::format("'{}' is not a length of time", words_of(definition_->names).front()));
}

Int128 TimeUnit::boundaries_between(Nanos from, Nanos to, const TimeZone& zone) const {
  const Periods& unit = periods();
  const WallTime first(zone.wall_time(from));
  const WallTime last(zone.wall_time(to));
  if (unit.months != 0)
    return floor_quotient(last.months_since_1970(), unit.months) -
           floor_quotient(first.months_since_1970(), unit.months);
  if (unit.length >= kDay) return (last.day - first.day).count() / (unit.length / kDay);
  return (unit.around(to, zone).start - unit.around(from, zone).start) / unit.length;
}

}  // namespace weir
