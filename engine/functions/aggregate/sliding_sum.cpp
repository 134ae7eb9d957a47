#include "functions/aggregate/sliding_sum.hpp"

#include <cmath>
#include <initializer_list>
#include <limits>

namespace weir {
namespace {

constexpr double kScaleForHuge = 0x1p-128;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

void accumulate(SlidingSum& sum, double value, std::int32_t step) {
  const double signed_value = value * step;
  const double high = sum.high + signed_value;
  const double taken = high - sum.high;
  sum.low += (sum.high - (high - taken)) + (signed_value - taken);
  sum.high = high;
  sum.magnitude += std::abs(value) * step;
  sum.budget += std::abs(sum.magnitude);
}

}  // namespace

void SlidingSum::add_part(double value, int exponent) {
  accumulate(*this, std::ldexp(huge == 0 ? value : value * kScaleForHuge, exponent), 1);
}

void SlidingSum::change(SlidingSum* sum, double value, std::int32_t step) noexcept {
  if (std::abs(value) < kHuge) return accumulate(*sum, sum->huge == 0 ? value : value * kScaleForHuge, step);
  sum->unusual += step;
  if (!std::isfinite(value)) {
    (std::isnan(value) ? sum->nans : value > 0 ? sum->positive_infinities : sum->negative_infinities) += step;
    return;
  }
  if (sum->huge == 0) {
    for (double* part : {&sum->high, &sum->low, &sum->magnitude, &sum->budget}) *part *= kScaleForHuge;
  }
  sum->huge += step;
  accumulate(*sum, value * kScaleForHuge, step);
  if (sum->huge == 0) sum->budget = kInfinity;  // scaling may have lost the small values
}

double SlidingSum::total(const SlidingSum* sum) noexcept {
  if (sum->nans != 0 || (sum->positive_infinities != 0 && sum->negative_infinities != 0)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  if (sum->positive_infinities != 0) return kInfinity;
  if (sum->negative_infinities != 0) return -kInfinity;
  return (sum->high + sum->low) / (sum->huge == 0 ? 1 : kScaleForHuge);
}

}  // namespace weir
