// The start of an ema that is seeded with the mean of several values, as in TA-Lib.
#pragma once

#include <cstdint>

#include "functions/helpers/numbers.hpp"

namespace weir::lower {

/// Like `next_ema`, where `ema` is the sum of the values until there are `seed_values` of them. `position`
/// counts from the first of those, so it is negative for a value that is skipped.
inline double next_seeded_ema(double ema, std::int64_t position, double value, double alpha,
                              std::int64_t seed_values) noexcept {
  if (position < 0) return 0;
  if (position >= seed_values) return helpers::next_ema(ema, position, value, alpha);
  return (ema + value) / static_cast<double>(position + 1 == seed_values ? seed_values : 1);
}

}  // namespace weir::lower
