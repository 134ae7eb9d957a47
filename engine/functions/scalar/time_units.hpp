#pragma once

#include <string_view>

#include "functions/scalar/periods.hpp"

namespace weir {

/// A part of a time, as date_part and its kin name it.
class TimeUnit {
 public:
  /// Throws an Error that lists the names.
  explicit TimeUnit(std::string_view name);

  std::int64_t part_of(const WallTime& time) const;
  /// These two throw an Error for a part that is no length of time, such as `dow`.
  const Periods& periods() const;
  /// How many boundaries of the unit lie after `from`, up to `to`. For weeks, how many times seven days.
  Int128 boundaries_between(Nanos from, Nanos to, const TimeZone& zone) const;

  struct Definition;

 private:
  const Definition* definition_;
};

}  // namespace weir
