// The day and the minute of a timestamp, in UTC, for the models of the queries.
#pragma once

#include <string>

#include <fmt/core.h>

#include "events.hpp"

namespace weir::nexmark {

inline std::int64_t minute_of_day(Timestamp time) {
  return (time - std::chrono::floor<std::chrono::days>(time)) / std::chrono::minutes(1);
}

inline std::string day_text(Timestamp time) {
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(time));
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

inline std::string minute_text(Timestamp time) {
  return fmt::format("{:02}:{:02}", minute_of_day(time) / 60, minute_of_day(time) % 60);
}

}  // namespace weir::nexmark
