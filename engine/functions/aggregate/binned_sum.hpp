// An exact sum of doubles, from which a stale SlidingSum can be rebuilt without rescanning its values.
#pragma once

#include <map>

#include "base/int128.hpp"
#include "functions/aggregate/sliding_sum.hpp"

namespace weir {

/// Finite values may be added and removed in any order. There is one bin for each sign and exponent in use,
/// so reading the sum takes bounded time, however many values it holds.
class BinnedSum {
 public:
  /// `step` is 1 to add the value and -1 to remove it.
  void change(double value, std::int32_t step);
  /// Recomputes `sum`, which must hold the same values, so that it is no longer stale.
  void refresh(SlidingSum& sum) const;

 private:
  /// The sum of the significands in each bin. The key is the exponent, and whether the values are negative.
  std::map<std::pair<int, bool>, Int128> significands_;
};

}  // namespace weir
