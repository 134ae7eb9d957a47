#include "functions/aggregate/scaled_summaries.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace weir {
namespace {

double times_power_of_two(double value, double exponent) {
  constexpr double kBeyondDoubles = 4096;
  return std::ldexp(value, static_cast<int>(std::clamp(exponent, -kBeyondDoubles, kBeyondDoubles)));
}

ScaledProduct scaled_product(double count, double value, double exponent) {
  int more = 0;
  const double fraction = std::isfinite(value) ? std::frexp(value, &more) : value;
  return {count, fraction, exponent + more};
}

}  // namespace

ScaledProduct ScaledProduct::of(const Point& point, double copies) {
  ScaledProduct all;
  ScaledProduct power = scaled_product(1, point[0], 0);
  for (auto left = static_cast<std::uint64_t>(copies); left != 0; left /= 2) {
    if (left % 2 != 0) all.merge(power);
    if (left > 1) power.merge(power);
  }
  return all;
}

void ScaledProduct::merge(const ScaledProduct& other) {
  if (other.count == 0) return;
  *this = count == 0
              ? other
              : scaled_product(count + other.count, fraction * other.fraction, exponent + other.exponent);
}

std::optional<double> ScaledProduct::statistic(AggregateKind /*kind*/) const {
  return times_power_of_two(fraction, exponent);
}

DecayedMean DecayedMean::of(const Point& point, double copies) {
  return {copies, point[0], copies * std::exp2(point[2]), point[1]};
}

void DecayedMean::merge(const DecayedMean& other) {
  if (other.count == 0) return;
  if (count == 0) {
    *this = other;
    return;
  }
  const double latest = std::max(exponent, other.exponent);
  const double ours = times_power_of_two(weight, exponent - latest);
  const double theirs = times_power_of_two(other.weight, other.exponent - latest);
  count += other.count;
  weight = ours + theirs;
  exponent = latest;
  // An infinity must not make a NaN once its weight has underflowed, and rounding must not move equal values.
  if (!std::isfinite(mean) || !std::isfinite(other.mean)) {
    mean += other.mean;
  } else if (mean != other.mean) {
    mean = mean * (ours / weight) + other.mean * (theirs / weight);
  }
}

}  // namespace weir
