// Work on decimals that kernels do not do inline. A wide one is passed as its two halves. A helper that
// returns a bool leaves its result in `wide_result`, and gives false if there is none.
#pragma once

#include "functions/kernel_context.hpp"

namespace weir::helpers {

bool multiply_wide(KernelContext* context, std::uint64_t a_low, std::int64_t a_high, std::uint64_t b_low,
                   std::int64_t b_high) noexcept;
/// False for a divisor of zero.
bool remainder_wide(KernelContext* context, std::uint64_t a_low, std::int64_t a_high, std::uint64_t b_low,
                    std::int64_t b_high) noexcept;
/// Drops the last digits: by rounding halves away from zero, or else only if they are zeros.
bool drop_digits(KernelContext* context, std::uint64_t low, std::int64_t high, int digits,
                 bool rounds) noexcept;

double decimal_to_double(std::uint64_t low, std::int64_t high, int scale) noexcept;
// These two round, and leave the check of the precision to the caller.
bool decimal_from_double(KernelContext* context, double value, int scale) noexcept;
bool decimal_from_text(KernelContext* context, const char* data, std::size_t size, int scale) noexcept;
/// Leaves the text in `text_result`.
void decimal_to_text(KernelContext* context, std::uint64_t low, std::int64_t high, int scale) noexcept;

/// A sum of 64-bit values that is `low + wraps * 2^64`.
struct SplitSum {
  std::int64_t low;
  std::int64_t wraps;
};
/// Of decimals whose signed low words and whose rests were summed apart. Narrow ones have no rests.
double mean_of_decimals(const SplitSum* lows, const SplitSum* rests, std::int64_t count, int scale) noexcept;

}  // namespace weir::helpers
