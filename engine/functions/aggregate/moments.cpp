#include "functions/aggregate/moments.hpp"

#include <algorithm>
#include <cmath>

namespace weir {

template <std::size_t kDimensions>
std::optional<double> Moments<kDimensions>::statistic(AggregateKind kind) const {
  using enum AggregateKind;
  const double of_y = squares.front();
  const double of_x = squares[kDimensions - 1];
  const double of_both = squares.back();
  const bool is_of_sample = kind == VarSamp || kind == StddevSamp || kind == CovarSamp;
  if ((is_of_sample && count == 1) || ((kind == RegrIntercept || kind == RegrR2) && of_x == 0))
    return std::nullopt;
  const auto correlation = [&] {
    return std::clamp(of_both / (std::sqrt(of_y) * std::sqrt(of_x)), -1.0, 1.0);
  };
  switch (kind) {
    case StddevSamp:
    case StddevPop: return std::sqrt(of_both / (is_of_sample ? count - 1 : count));
    case Corr: return correlation();
    case RegrSlope: return of_both / of_x;
    case RegrIntercept:
      return (origin.front() + mean.front()) - of_both / of_x * (origin.back() + mean.back());
    case RegrR2: return of_y == 0 && !std::isnan(of_x) ? 1 : correlation() * correlation();
    default: return of_both / (is_of_sample ? count - 1 : count);
  }
}

template struct Moments<1>;
template struct Moments<2>;

HigherMoments HigherMoments::of(const Point& point, double copies) {
  const double zero_or_nan = Moments<1>::of(point).squares[0];
  return {copies, point[0], 0, zero_or_nan, zero_or_nan, zero_or_nan};
}

// These are Pebay's formulas for the moments of a union, written with each side's share of the count.
void HigherMoments::merge(const HigherMoments& other) {
  if (other.count == 0) return;
  if (count == 0) {
    *this = other;
    return;
  }
  const double ours = count / (count + other.count);
  const double theirs = other.count / (count + other.count);
  const double gap = (other.origin - origin) + (other.mean - mean);
  const double between = gap * gap * (count * theirs);
  fourths += other.fourths + between * gap * gap * (ours * ours - ours * theirs + theirs * theirs) +
             6 * gap * gap * (ours * ours * other.squares + theirs * theirs * squares) +
             4 * gap * (ours * other.cubes - theirs * cubes);
  cubes +=
      other.cubes + between * gap * (ours - theirs) + 3 * gap * (ours * other.squares - theirs * squares);
  squares += other.squares + between;
  mean += gap * theirs;
  count += other.count;
}

std::optional<double> HigherMoments::statistic(AggregateKind kind) const {
  const double n = count;
  if (kind == AggregateKind::Skewness) {
    if (n < 3) return std::nullopt;
    return n * std::sqrt(n - 1) / (n - 2) * (cubes / squares / std::sqrt(squares));
  }
  if (n < (kind == AggregateKind::Kurtosis ? 4 : 2) || squares == 0) return std::nullopt;
  const double ratio = n * (fourths / squares / squares);
  if (kind == AggregateKind::KurtosisPop) return ratio - 3;
  return (n - 1) * ((n + 1) * ratio - 3 * (n - 1)) / ((n - 2) * (n - 3));
}

}  // namespace weir
