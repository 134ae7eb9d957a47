#pragma once

#include <cstdint>

namespace weir {

/// A sum of doubles that values join and leave, and that does not drift.
///
/// `high + low` is a compensated sum. Compensation alone leaves a trace of a large value that has left, so
/// `budget` adds up `magnitude` after every change, which bounds the error in both. Once the budget is
/// out of proportion to what the frame still holds, the sum is stale, and its owner adds the frame up
/// afresh. That takes a fall of many powers of two, so it happens a bounded number of times while a frame
/// turns over, and a sum that stays at zero is never stale.
///
/// Kernels do the usual case inline, and call `change` when the value or the sum is unusual.
struct SlidingSum {
  /// No sum of smaller values can overflow.
  static constexpr double kHuge = 0x1p900;
  static constexpr double kMostBudgetRatio = 0x1p30;

  double high = 0;
  double low = 0;
  /// The sum of the absolute values.
  double magnitude = 0;
  double budget = 0;

  /// All the values counted below. While one is huge, the four doubles are scaled down.
  std::int64_t unusual = 0;
  std::int32_t nans = 0;
  std::int32_t positive_infinities = 0;
  std::int32_t negative_infinities = 0;
  std::int32_t huge = 0;

  bool is_stale() const { return budget > magnitude * kMostBudgetRatio; }

  /// While adding up afresh: adds `value` times 2 to the `exponent`, which stands for values that are
  /// counted.
  void add_part(double value, int exponent);

  /// `step` is 1 as the value joins and -1 as it leaves.
  static void change(SlidingSum* sum, double value, std::int32_t step) noexcept;
  static double total(const SlidingSum* sum) noexcept;
};

}  // namespace weir
