// The arithmetic helpers that kernels call. A helper that returns a bool stores its result in `word_result`,
// and returns false on overflow.
#pragma once

#include "functions/kernel_context.hpp"

namespace weir::helpers {

double remainder(double dividend, double divisor) noexcept;

/// Halves round away from zero. Negative `digits` round to tens, hundreds and so on.
double round_double(double value, std::int64_t digits) noexcept;
bool round_integer(KernelContext* context, std::int64_t value, std::int64_t digits) noexcept;

/// The results are rounded to the nearest nanosecond.
bool multiply_interval(KernelContext* context, Nanos interval, double factor) noexcept;
bool divide_interval(KernelContext* context, Nanos interval, double divisor) noexcept;

/// The mean of `count` values whose sum has 128 bits.
double mean_as_double(std::uint64_t low, std::int64_t high, std::int64_t count) noexcept;
std::int64_t mean_as_integer(std::uint64_t low, std::int64_t high, std::int64_t count) noexcept;

/// One step of an exponential moving average. `earlier` is the number of values that `ema` already includes.
double next_ema(double ema, std::int64_t earlier, double value, double alpha) noexcept;

}  // namespace weir::helpers
