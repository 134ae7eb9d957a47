// SQL's date and time functions.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/strftime_format.hpp"
#include "functions/declare_function.hpp"
#include "functions/scalar/time_units.hpp"

namespace weir {
namespace {

using namespace declaring;

Nanos nanos_of(Timestamp time) { return time.time_since_epoch().count(); }

Timestamp checked(Int128 time) {
  if (const auto nanos = as_timestamp(time)) return Timestamp(Interval(*nanos));
  throw Error("timestamp overflow");
}

WallTime wall_time_at(Timestamp time, const TimeZone& zone) {
  return WallTime(zone.wall_time(nanos_of(time)));
}

Timestamp bucket_of(Interval width, Timestamp time, Int128 origin) {
  if (width.count() <= 0) throw Error("a width that is not above zero");
  return checked(origin + floor_quotient(nanos_of(time) - origin, width.count()) * width.count());
}

std::vector<Overload> buckets() {
  return {cpp([](Interval width, Timestamp time,
                 Interval offset) { return bucket_of(width, time, kOriginOfBuckets + offset.count()); },
              {Long{0}}),
          cpp([](Interval width, Timestamp time, Timestamp origin) {
            return bucket_of(width, time, nanos_of(origin));
          }),
          cpp([](Interval width, Timestamp time, const TimeZone& zone) {
            const Timestamp wall_time = checked(zone.wall_time(nanos_of(time)));
            const Nanos start = nanos_of(bucket_of(width, wall_time, kOriginOfBuckets));
            // If the wall clock showed the start twice, take the later instant unless it is after `time`.
            const Int128 second = zone.instant_of(start);
            return checked(second <= nanos_of(time) ? second : zone.first_instant_from(start));
          }),
          cpp([](Interval width, Interval time_of_day) {
            return bucket_of(width, Timestamp(time_of_day), 0).time_since_epoch();
          })};
}

// No two timestamps are this many months apart.
constexpr Long kMonthsBeyondRange = Long{600} * 12;

Timestamp months_later(Timestamp time, Long months, const TimeZone& zone) {
  if (months <= -kMonthsBeyondRange || months >= kMonthsBeyondRange) throw Error("timestamp overflow");
  const WallTime wall = wall_time_at(time, zone);
  const Long month = wall.months_since_1970() + months;
  const Int128 day = std::min(start_of_month(month) + Int128{wall.day_of_month() - 1} * kDay,
                              start_of_month(month + 1) - kDay);
  return months == 0 ? time : checked(zone.instant_of(day + wall.time_of_day));
}

Timestamp month_bucket(Long months, Timestamp time, const TimeZone& zone) {
  constexpr Long kJanuary2000 = Long{30} * 12;
  if (months <= 0) throw Error("a width that is not above zero");
  const Long width = std::min(months, kMonthsBeyondRange);
  const Long month = wall_time_at(time, zone).months_since_1970();
  return checked(
      zone.first_instant_from(start_of_month(month - floor_remainder(month - kJanuary2000, width))));
}

Long difference(const TimeUnit& unit, Timestamp from, Timestamp to, const TimeZone& zone) {
  const Int128 count = unit.boundaries_between(nanos_of(from), nanos_of(to), zone);
  if (count != low_half(count)) throw Error("long overflow");
  return low_half(count);
}

// An interval is taken as days and a time of day, each with its sign.
Long part_of_interval(const TimeUnit& unit, Interval interval) {
  const Nanos length = unit.periods().length;
  if (length == 0 || length == kWeek) throw Error("an interval has no months, and no number of a week");
  if (length == kDay) return interval.count() / kDay;
  return unit.part_of(WallTime(std::abs(interval.count() % kDay))) * (interval.count() < 0 ? -1 : 1);
}

double seconds_of(Nanos nanos) { return static_cast<double>(static_cast<long double>(nanos) / kSecond); }

template <Nanos kUnit>
std::vector<Overload> since_1970(std::vector<Overload> all = {}) {
  all.insert(all.begin(), {cpp([](Timestamp time) { return nanos_of(time) / kUnit; }),
                           cpp([](Interval interval) { return interval.count() / kUnit; })});
  return all;
}

template <Nanos kUnit>
Timestamp after_1970(Long count) {
  return checked(Int128{count} * kUnit);
}

// A double holds today's times only to a quarter of a microsecond.
Int128 whole_microseconds(double seconds) {
  const double microseconds = std::nearbyint(seconds * 1e6);
  if (!(std::abs(microseconds) < 0x1p63)) throw Error("timestamp overflow");
  return static_cast<Int128>(microseconds) * kMicrosecond;
}

Timestamp timestamp_from_parts(Long year, Long month, Long day, Long hour, Long minute, double second,
                               const TimeZone& zone) {
  const auto within = [](Long part, Long max) { return part >= 0 && part <= max; };
  const auto date =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!within(year, 9999) || !within(month, 12) || !within(day, 31) || !date.ok() || !within(hour, 23) ||
      !within(minute, 59) || !(second >= 0 && second < 60))
    throw Error("there is no such date or time");
  const Nanos time_of_day = hour * kHour + minute * kMinute + std::llround(second * 1e9);
  return checked(zone.instant_of(midnight_of(date) + time_of_day));
}

/// A strftime format that caches its latest result, as the next row usually has the same text.
class CachingTimeFormat {
 public:
  explicit CachingTimeFormat(String format) : format_(format), grain_(format_.granularity()) {}

  String text_of(Nanos time, const TimeZone& zone) const {
    const Int128 wall_time = zone.wall_time(time);
    if (wall_time >= start_ && wall_time < start_ + grain_ && !text_.empty()) return text_;
    text_.clear();
    format_.append(text_, time, zone);
    if (grain_ != 0) start_ = floor_quotient(wall_time, grain_) * grain_;
    return text_;
  }

 private:
  TimeFormat format_;
  Nanos grain_;
  mutable Int128 start_ = 0;
  mutable std::string text_;
};

String formatted_time(CallSite& call, Timestamp time, const CachingTimeFormat& format, const TimeZone& zone) {
  const String text = format.text_of(nanos_of(time), zone);
  check_text_size(text.size());
  return call.context().arena.copy(text);
}

struct ParsableTimeFormat : TimeFormat {
  explicit ParsableTimeFormat(String format) : TimeFormat(format) { check_readable(); }
};

std::optional<Timestamp> try_to_read(String text, const ParsableTimeFormat& format, const TimeZone& zone) {
  const auto time = format.parse(text, zone);
  return time ? std::optional(Timestamp(Interval(*time))) : std::nullopt;
}

Timestamp read(String text, const ParsableTimeFormat& format, const TimeZone& zone) {
  if (const auto time = try_to_read(text, format, zone)) return *time;
  throw Error(fmt::format("'{}' does not fit the format, or the years 1678 to 2261,", excerpt(text)));
}

/// Returns overloads with and without a time zone. `call` is SQL that lacks the zone and the closing
/// parenthesis.
std::vector<Overload> in_any_zone(const std::string& call) {
  return {sql({{Type::Timestamp}}, call + ")"), sql({{Type::Timestamp}, {Type::String}}, call + ", b)")};
}

enum class PartOf { Time, TimeOrInterval };

BuiltIn part(std::string_view names, std::string_view description, PartOf argument = PartOf::Time) {
  const std::string call = "date_part('" + words_of(names).front() + "', a";
  BuiltIn function{names, "(time[, zone])", description, in_any_zone(call)};
  if (argument == PartOf::TimeOrInterval) function.overloads.push_back(sql({{Type::Interval}}, call + ")"));
  return function;
}

BuiltIn interval_of(std::string_view name, std::string_view description = "") {
  const std::string product = "a * 1 " + std::string(name.substr(name.find('_') + 1));
  return {name, "(n)", description, {sql({{Type::Long}}, product), sql({{Type::Double}}, product)}};
}

}  // namespace

FunctionFamily time_functions() {
  const std::vector<Value> utc{std::string("UTC")};
  const Operand whole{Type::Long};
  return {"Times",
          {
              {"now", "()", "The [project's clock](time.md)", {inlined(Function::Now, {}, Type::Timestamp)}},
              {"is_live",
               "()",
               "False during [a warm-up](../operating/going-live.md#warm-up), and otherwise true",
               {inlined(Function::IsLive, {}, Type::Bool)}},
              {"local_time",
               "(time, zone)",
               "What the wall clock there shows, to compare with `TIME '09:30'`. A zone is like "
               "`'America/New_York'`, and is UTC wherever it is left out",
               {cpp([](Timestamp time, const TimeZone& zone) {
                 return Interval(wall_time_at(time, zone).time_of_day);
               })}},
              {"timezone", "(zone, time)",
               "Also [`time AT TIME ZONE zone`](expressions.md#time-zones). It is `from_utc` or `to_utc`"},
              {"from_utc",
               "(time, zone)",
               "The date and time that the zone's clocks show at that instant",
               {cpp([](Timestamp time, const TimeZone& zone) {
                 return checked(zone.wall_time(nanos_of(time)));
               })}},
              {"to_utc",
               "(wall_time, zone)",
               "The instant at which the zone's clocks show that. A time that they show twice is the second, "
               "and one that they skip comes after the jump",
               {cpp([](Timestamp wall_time, const TimeZone& zone) {
                 return checked(zone.instant_of(nanos_of(wall_time)));
               })}},
              {"date_trunc datetrunc",
               "(unit, time[, zone])",
               "The start of its `'year'`, `'quarter'`, `'month'`, `'week'`, `'day'`, `'hour'` and so on, to "
               "`'nanosecond'`",
               {cpp(
                    [](const TimeUnit& unit, Timestamp time, const TimeZone& zone) {
                      return checked(unit.periods().around(nanos_of(time), zone).start);
                    },
                    utc),
                cpp([](const TimeUnit& unit, Interval interval) {
                  if (unit.periods().months != 0) throw Error("an interval has no months");
                  return interval - interval % Interval(unit.periods().length);
                })}},
              {"time_bucket", "(width, time[, offset, origin or zone])",
               "The start of its period, counted from Monday 2000-01-03. The time may also be a time of day",
               buckets()},
              {"month_bucket",
               "(n, time[, zone])",
               "Also `time_bucket(n MONTHS, time[, zone])`. The periods are counted from January 2000",
               {cpp(month_bucket, utc)}},
              {"date_part datepart",
               "(part, time[, zone])",
               "Also `extract(part FROM time)`. A part is `'epoch'`, or the name of one of the functions "
               "from `year` to `yearweek`",
               {cpp([](const TimeUnit& unit, Timestamp time,
                       const TimeZone& zone) { return unit.part_of(wall_time_at(time, zone)); },
                    utc),
                cpp(part_of_interval)}},
              part("year", ""),
              part("quarter", ""),
              part("month", ""),
              part("week weekofyear", "ISO's"),
              part("day dayofmonth", "", PartOf::TimeOrInterval),
              part("hour", "", PartOf::TimeOrInterval),
              part("minute", "", PartOf::TimeOrInterval),
              part("second", "", PartOf::TimeOrInterval),
              part("millisecond", "Since the start of the minute", PartOf::TimeOrInterval),
              part("microsecond", "Since the start of the minute", PartOf::TimeOrInterval),
              part("nanosecond", "Since the start of the minute", PartOf::TimeOrInterval),
              part("dayofyear", ""),
              part("dayofweek weekday", "Sunday is 0"),
              part("isodow", "Monday is 1, and Sunday 7"),
              part("isoyear", "The year that its week belongs to"),
              part("yearweek", "Like 202401"),
              {"dayname", "(time[, zone])", "In English", in_any_zone("strftime(a, '%A'")},
              {"monthname", "(time[, zone])", "", in_any_zone("strftime(a, '%B'")},
              {"last_day",
               "(time[, zone])",
               "The start of the last day of its month",
               {cpp(
                   [](Timestamp time, const TimeZone& zone) {
                     return checked(zone.first_instant_from(
                         start_of_month(wall_time_at(time, zone).months_since_1970() + 1) - kDay));
                   },
                   utc)}},
              {"date_diff datediff",
               "(unit, from, to[, zone])",
               "How many boundaries of the unit lie between. For weeks, how many times seven days",
               {cpp(difference, utc)}},
              {"date_add", "(time, interval)", "", {sql({{Type::Timestamp}, {Type::Interval}}, "a + b")}},
              {"add_months",
               "(time, n[, zone])",
               "Also `time + n MONTHS`. A day that the new month lacks becomes its last",
               {cpp(months_later, utc)}},
              {"epoch",
               "(time)",
               "Seconds since 1970, or those of an interval",
               {cpp([](Timestamp time) { return seconds_of(nanos_of(time)); }),
                cpp([](Interval interval) { return seconds_of(interval.count()); })}},
              {"epoch_ms", "(time)",
               "Whole milliseconds since 1970, or those of an interval. Of a number, the reverse",
               since_1970<kMillisecond>({cpp(after_1970<kMillisecond>)})},
              {"epoch_us", "(time)", "Whole microseconds since 1970, or those of an interval",
               since_1970<kMicrosecond>()},
              {"epoch_ns", "(time)", "Nanoseconds since 1970, or those of an interval", since_1970<1>()},
              {"to_timestamp",
               "(seconds)",
               "Since 1970. A double counts to the microsecond",
               {cpp(after_1970<kSecond>), sql({kAnyDecimal}, "make_timestamp_ns((a * 1000000000)::long)"),
                cpp([](double seconds) { return checked(whole_microseconds(seconds)); })}},
              {"make_timestamp",
               "(year, month, day, hour, minute, second[, zone])",
               "Or of one number, the microseconds since 1970",
               {cpp(timestamp_from_parts, utc), cpp(after_1970<kMicrosecond>)}},
              {"make_timestamp_ms", "(milliseconds)", "", {cpp(after_1970<kMillisecond>)}},
              {"make_timestamp_ns", "(nanoseconds)", "", {cpp(after_1970<1>)}},
              {"make_date",
               "(year, month, day)",
               "Its start",
               {sql({whole, whole, whole}, "make_timestamp(a, b, c, 0, 0, 0)")}},
              interval_of("to_weeks", "An interval, as `(n) WEEKS` is"),
              interval_of("to_days"),
              interval_of("to_hours"),
              interval_of("to_minutes"),
              interval_of("to_seconds"),
              interval_of("to_milliseconds"),
              interval_of("to_microseconds"),
              {"strftime",
               "(time, format[, zone])",
               "With `%Y %y %m %d %j %b %B %a %A %w %u %U %W %V %G %H %I %p %M %S %z %Z %c %x %X %%` as in "
               "C, and `%g %f %n` for 3, 6 and 9 digits of the second. `%-d` is not padded",
               {cpp(formatted_time, utc), sql({{Type::String}, {Type::Timestamp}}, "strftime(b, a)")}},
              {"strptime",
               "(text, format[, zone])",
               "Reads what `strftime` writes. A time that the zone shows twice is the second, and one that "
               "it skips comes after the jump",
               {cpp(read, utc)}},
              {"try_strptime",
               "(text, format[, zone])",
               "NULL if the text does not fit",
               {cpp(try_to_read, utc)}},
          }};
}

}  // namespace weir
