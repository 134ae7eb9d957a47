#include "functions/aggregate/binned_sum.hpp"

#include <cmath>
#include <limits>

namespace weir {
namespace {

constexpr int kDigits = std::numeric_limits<double>::digits;

}  // namespace

void BinnedSum::change(double value, std::int32_t step) {
  if (value == 0 || !std::isfinite(value)) return;
  int exponent = 0;
  const auto significand = static_cast<std::int64_t>(std::ldexp(std::frexp(value, &exponent), kDigits));
  const auto bin = significands_.try_emplace({exponent - kDigits, value < 0}).first;
  bin->second += Int128{significand} * step;
  if (bin->second == 0) significands_.erase(bin);
}

void BinnedSum::refresh(SlidingSum& sum) const {
  sum.high = sum.low = sum.magnitude = sum.budget = 0;
  for (const auto& [bin, total] : significands_) {
    // Each of the two parts is exactly a double.
    const Int128 rest = total % (Int128{1} << kDigits);
    sum.add_part(static_cast<double>(total - rest), bin.first);
    sum.add_part(static_cast<double>(rest), bin.first);
  }
}

}  // namespace weir
