// The decimal arithmetic that kernels do not inline. A wide (128-bit) decimal is passed as its two halves. A
// helper that returns a bool stores its result in `wide_result`, and returns false if it fails.
#pragma once

#include "functions/kernel_context.hpp"

namespace weir::helpers {

bool multiply_wide(KernelContext* context, std::uint64_t a_low, std::int64_t a_high, std::uint64_t b_low,
                   std::int64_t b_high) noexcept;
/// Returns false if the divisor is zero.
bool remainder_wide(KernelContext* context, std::uint64_t a_low, std::int64_t a_high, std::uint64_t b_low,
                    std::int64_t b_high) noexcept;
/// Drops the last `digits` digits. If `rounds`, halves round away from zero; if not, it fails unless the
/// digits are zeros.
bool drop_digits(KernelContext* context, std::uint64_t low, std::int64_t high, int digits,
                 bool rounds) noexcept;

double decimal_to_double(std::uint64_t low, std::int64_t high, int scale) noexcept;
// The two conversions to a decimal round to `scale`. The caller must check the precision.
bool decimal_from_double(KernelContext* context, double value, int scale) noexcept;
bool decimal_from_text(KernelContext* context, const char* data, std::size_t size, int scale) noexcept;
/// Stores the text in `text_result`.
void decimal_to_text(KernelContext* context, std::uint64_t low, std::int64_t high, int scale) noexcept;

/// A sum of 64-bit values that is `low + wraps * 2^64`.
struct SplitSum {
  std::int64_t low;
  std::int64_t wraps;
};
/// The mean of decimals whose low words, taken as signed, were summed in `lows`, and whose remaining high
/// parts in `rests`. `rests` is null for one-word decimals.
double mean_of_decimals(const SplitSum* lows, const SplitSum* rests, std::int64_t count, int scale) noexcept;

}  // namespace weir::helpers
