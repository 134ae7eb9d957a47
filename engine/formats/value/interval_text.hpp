// The text of an interval in SQL, which unlike that in files may have months.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time/nanos.hpp"

namespace weir {

struct SqlInterval {
  std::int64_t months = 0;
  Nanos nanos = 0;
};

/// Parses what `parse_interval` does, and also months, quarters, years and a final "ago". As in DuckDB, a
/// sign applies only to the amount that follows it, so "-1 hour 30 minutes" is minus half an hour.
std::optional<SqlInterval> parse_sql_interval(std::string_view text);

/// Parses hh:mm or hh:mm:ss with an optional fraction, up to 24:00.
std::optional<Nanos> parse_time_of_day(std::string_view text);

/// The number of months in a unit from months to years: singular, plural or short (mon, y), in any case.
std::optional<std::int64_t> months_in_unit(std::string_view word);

}  // namespace weir
