// The units and parts of a time, such as 'month' or 'dow', that date_part(), date_trunc() and date_diff()
// take.
#pragma once

#include <string_view>

#include "functions/scalar/periods.hpp"

namespace weir {

class TimeUnit {
 public:
  /// Throws an Error that lists the valid names if `name` is unknown.
  explicit TimeUnit(std::string_view name);

  std::int64_t part_of(const WallTime& time) const;
  /// `periods` and `boundaries_between` throw an Error for a part that is not a length of time, such as
  /// `dow`.
  const Periods& periods() const;
  /// Counts the unit's boundaries after `from` and up to `to`. For weeks, it counts whole spans of seven
  /// days.
  Int128 boundaries_between(Nanos from, Nanos to, const TimeZone& zone) const;

  struct Definition;

 private:
  const Definition* definition_;
};

}  // namespace weir
