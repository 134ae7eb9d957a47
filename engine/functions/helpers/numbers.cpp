#include "functions/helpers/numbers.hpp"

#include <cmath>
#include <limits>

namespace weir::helpers {
namespace {

bool set_nanos_result(KernelContext* context, long double nanos) {
  const long double whole = std::round(nanos);
  if (!(whole >= -0x1p63L && whole < 0x1p63L)) return false;
  context->word_result = static_cast<std::int64_t>(whole);
  return true;
}

}  // namespace

double remainder(double dividend, double divisor) noexcept { return std::fmod(dividend, divisor); }

double round_double(double value, std::int64_t digits) noexcept {
  if (digits == 0 || !std::isfinite(value)) return std::round(value);
  const double scale = std::pow(10.0, std::abs(static_cast<double>(digits)));
  if (digits < 0) return std::isinf(scale) ? 0.0 : std::round(value / scale) * scale;
  const double rounded = std::round(value * scale) / scale;
  return std::isfinite(rounded) ? rounded : value;
}

bool round_integer(KernelContext* context, std::int64_t value, std::int64_t digits) noexcept {
  constexpr std::int64_t kBeyondAnyLong = -20;
  Int128 unit = 1;
  for (std::int64_t i = std::max(digits, kBeyondAnyLong); i < 0; ++i) unit *= 10;
  const Int128 half = value < 0 ? -(unit / 2) : unit / 2;
  return !__builtin_mul_overflow((value + half) / unit, unit, &context->word_result);
}

bool multiply_interval(KernelContext* context, Nanos interval, double factor) noexcept {
  return set_nanos_result(context, static_cast<long double>(interval) * factor);
}

bool divide_interval(KernelContext* context, Nanos interval, double divisor) noexcept {
  return set_nanos_result(context, static_cast<long double>(interval) / divisor);
}

double mean_as_double(std::uint64_t low, std::int64_t high, std::int64_t count) noexcept {
  return static_cast<double>(int128_of(low, high)) / static_cast<double>(count);
}

std::int64_t mean_as_integer(std::uint64_t low, std::int64_t high, std::int64_t count) noexcept {
  return static_cast<std::int64_t>(int128_of(low, high) / count);
}

// Rounding must not move the mean of equal values, and an infinity with no weight must not make a NaN.
double next_ema(double ema, std::int64_t earlier, double value, double alpha) noexcept {
  if (earlier == 0 || alpha == 1 || value == ema) return value;
  return alpha == 0 ? ema : alpha * value + (1 - alpha) * ema;
}

}  // namespace weir::helpers
