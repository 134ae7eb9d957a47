// The summaries of variances, covariances, skewness and kurtosis. Moments are only merged, never subtracted,
// so a removed row leaves no rounding error behind, and equal values have a variance of exactly 0.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "functions/aggregate/aggregate_catalog.hpp"

namespace weir {

/// The count, mean and second central moments of a set of points. A point is one value or a pair (y, x).
template <std::size_t kDimensions>
struct Moments {
  using Point = std::array<double, kDimensions>;

  double count = 0;
  /// One of the points. `mean` is relative to it, so that large values that lie close together lose no
  /// digits.
  Point origin{};
  Point mean{};
  /// The sum of the squared deviations in each dimension. For pairs, the sum of their products follows.
  std::array<double, 2 * kDimensions - 1> squares{};

  /// What a sliding frame stores for each row: the fields that the row's point and position do not give.
  struct Packed {
    Point mean;
    decltype(Moments::squares) squares;
  };
  Packed packed() const { return {mean, squares}; }
  static Moments unpacked(const Packed& packed, const Point& first, double points) {
    return {points, first, packed.mean, packed.squares};
  }

  static Moments of(const Point& point, double copies = 1) {
    Moments alone{copies, point};
    for (std::size_t dimension = 0; dimension < kDimensions; ++dimension)
      alone.squares[dimension] = point[dimension] * 0;  // NaN for an infinity
    if constexpr (kDimensions == 2) alone.squares[2] = alone.squares[0] + alone.squares[1];
    for (double& square : alone.squares) square += 0.0;  // not -0
    return alone;
  }

  void merge(const Moments& other) {
    if (count == 0)
      *this = other;
    else if (other.count != 0)
      merge_nonempty(other);
  }

  /// Computes the aggregate `kind`, or returns nullopt where SQL's result is NULL. The set must hold at least
  /// one point.
  std::optional<double> statistic(AggregateKind kind) const;

 private:
  void merge_nonempty(const Moments& other) {
    const double share = other.count / (count + other.count);
    Point gap;
    for (std::size_t dimension = 0; dimension < kDimensions; ++dimension) {
      gap[dimension] =
          (other.origin[dimension] - origin[dimension]) + (other.mean[dimension] - mean[dimension]);
      mean[dimension] += gap[dimension] * share;
      squares[dimension] += other.squares[dimension] + gap[dimension] * gap[dimension] * (count * share);
    }
    if constexpr (kDimensions == 2) squares[2] += other.squares[2] + gap[0] * gap[1] * (count * share);
    count += other.count;
  }
};

/// The count, mean and central moments up to the fourth of a set of values, for skewness and kurtosis.
struct HigherMoments {
  using Point = std::array<double, 1>;

  double count = 0;
  /// As in Moments.
  double origin = 0;
  double mean = 0;
  /// The sums of the second, third and fourth powers of the deviations.
  double squares = 0;
  double cubes = 0;
  double fourths = 0;

  using Packed = std::array<double, 4>;
  Packed packed() const { return {mean, squares, cubes, fourths}; }
  static HigherMoments unpacked(const Packed& packed, const Point& first, double points) {
    return {points, first[0], packed[0], packed[1], packed[2], packed[3]};
  }

  static HigherMoments of(const Point& point, double copies = 1);
  void merge(const HigherMoments& other);
  std::optional<double> statistic(AggregateKind kind) const;
};

}  // namespace weir
