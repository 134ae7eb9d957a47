// Gregorian calendar arithmetic on wall times, which are the times that a local clock shows.
#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string_view>

#include "base/int128.hpp"
#include "base/time/nanos.hpp"

namespace weir {

inline constexpr std::array<std::string_view, 12> kMonthNames{
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> kWeekdayNames{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                               "Thursday", "Friday", "Saturday"};

/// The Monday of the week in which 1970 began.
constexpr Nanos kFirstMonday = -3 * kDay;

/// Division that rounds down. `divisor` must be positive.
constexpr Int128 floor_quotient(Int128 value, std::int64_t divisor) {
  if (value == low_half(value)) return low_half(value) / divisor - (low_half(value) % divisor < 0 ? 1 : 0);
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// Returns nullopt if `time` is out of a timestamp's range.
constexpr std::optional<Nanos> as_timestamp(Int128 time) {
  return time > kNoTime && time <= kEndOfTime ? std::optional(low_half(time)) : std::nullopt;
}

constexpr Int128 midnight_of(std::chrono::sys_days day) {
  return Int128{day.time_since_epoch().count()} * kDay;
}

/// `month` counts from January 1970.
constexpr Int128 start_of_month(std::int64_t month) {
  return midnight_of((std::chrono::year(1970) / 1 + std::chrono::months(month)) / 1);
}

/// A wall time split into its date and its time of day.
struct WallTime {
  constexpr explicit WallTime(Int128 time)
      : day(std::chrono::days(floor_quotient(time, kDay))), time_of_day(low_half(time - midnight_of(day))) {}

  std::chrono::year_month_day date() const { return day; }
  int year() const { return static_cast<int>(date().year()); }
  int month() const { return static_cast<int>(static_cast<unsigned>(date().month())); }
  int day_of_month() const { return static_cast<int>(static_cast<unsigned>(date().day())); }
  int months_since_1970() const { return (year() - 1970) * 12 + month() - 1; }
  int day_of_year() const {
    return static_cast<int>((day - std::chrono::sys_days(date().year() / 1 / 1)).count()) + 1;
  }
  /// Sunday is 0.
  int weekday() const { return static_cast<int>(std::chrono::weekday(day).c_encoding()); }
  /// Sunday is 7.
  int iso_weekday() const { return static_cast<int>(std::chrono::weekday(day).iso_encoding()); }
  /// An ISO week belongs to the year of its Thursday.
  WallTime thursday() const { return WallTime(midnight_of(day + std::chrono::days(4 - iso_weekday()))); }
  int iso_week() const { return (thursday().day_of_year() + 6) / 7; }

  std::chrono::sys_days day;
  Nanos time_of_day;
};

}  // namespace weir
