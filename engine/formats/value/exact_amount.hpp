// Converts decimal text to nanoseconds without floating point, for times and intervals.
#pragma once

#include <optional>
#include <string_view>

#include "base/time/nanos.hpp"

namespace weir {

/// Holds any 64-bit count of any unit, so that the range needs checking only once.
using WideNanos = __int128_t;

/// Removes a leading + or -, and returns 1 or -1.
inline int take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative ? -1 : 1;
}

/// A number with no sign, such as 12 or 1.5.
struct ExactAmount {
  std::uint64_t whole = 0;
  std::uint64_t numerator = 0;
  std::uint64_t denominator = 1;

  static std::optional<ExactAmount> parse(std::string_view text);

  /// Multiplies the amount by `unit`. The product is rounded to the nanosecond, but a count of
  /// nanoseconds must be whole.
  std::optional<WideNanos> times(Nanos unit) const;
};

/// Parses seconds, ms, µs or ns since 1970. The unit is inferred from the size of the number.
std::optional<Nanos> parse_epoch(std::string_view text);

}  // namespace weir
