#pragma once

#include <map>

#include "base/int128.hpp"
#include "functions/aggregate/sliding_sum.hpp"

namespace weir {

/// The exact sum of finite doubles that join and leave in any order. It has a bin for each sign and exponent
/// in use, so reading it takes a bounded time, however many values it holds.
class BinnedSum {
 public:
  /// `step` is 1 as the value joins and -1 as it leaves.
  void change(double value, std::int32_t step);
  /// Makes a stale sum of the same values fresh.
  void refresh(SlidingSum& sum) const;

 private:
  /// By the exponent, and whether they are negative.
  std::map<std::pair<int, bool>, Int128> significands_;
};

}  // namespace weir
