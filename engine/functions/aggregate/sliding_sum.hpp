// A sum of doubles that values are added to and removed from, and that does not drift.
#pragma once

#include <cstdint>

namespace weir {

/// `high + low` is a compensated sum. Compensation alone leaves rounding error behind when a large value is
/// removed, so `budget` adds up `magnitude` after every change, which bounds the error in both the sum and
/// `magnitude`. Once `budget` is too large beside what the frame still holds, the sum is stale, and its owner
/// recomputes it from the frame. That takes a fall of many powers of two, so it happens a bounded number of
/// times while a frame turns over, and a sum that stays at zero is never stale.
///
/// Kernels handle the common case inline. They call `change` if the value is huge or not finite, or if the
/// sum holds such a value.
struct SlidingSum {
  /// Values of this size or more count as huge. No sum of smaller values can overflow.
  static constexpr double kHuge = 0x1p900;
  static constexpr double kMaxBudgetRatio = 0x1p30;

  double high = 0;
  double low = 0;
  /// The sum of the absolute values.
  double magnitude = 0;
  double budget = 0;

  /// The total of the four counts below. While `huge` is not 0, the four doubles above are scaled down.
  std::int64_t unusual = 0;
  std::int32_t nans = 0;
  std::int32_t positive_infinities = 0;
  std::int32_t negative_infinities = 0;
  std::int32_t huge = 0;

  bool is_stale() const { return budget > magnitude * kMaxBudgetRatio; }

  /// Adds `value` times 2^`exponent` while the sum is being recomputed. The counts stay unchanged, as they
  /// already include the values that this part stands for.
  void add_part(double value, int exponent);

  /// `step` is 1 to add the value and -1 to remove it.
  static void change(SlidingSum* sum, double value, std::int32_t step) noexcept;
  static double total(const SlidingSum* sum) noexcept;
};

}  // namespace weir
