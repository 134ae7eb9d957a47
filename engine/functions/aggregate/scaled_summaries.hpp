// The summaries of product and decayed_avg. Each keeps a power of two apart from its other numbers, so that
// those neither overflow nor underflow however many rows it has.
#pragma once

#include <array>
#include <optional>

#include "functions/aggregate/aggregate_catalog.hpp"

namespace weir {

/// The product of a set of values, which is `fraction` times 2^`exponent`.
struct ScaledProduct {
  using Point = std::array<double, 1>;

  double count = 0;
  double fraction = 0;
  double exponent = 0;

  using Packed = std::array<double, 2>;
  Packed packed() const { return {fraction, exponent}; }
  static ScaledProduct unpacked(const Packed& packed, const Point& /*first*/, double points) {
    return {points, packed[0], packed[1]};
  }

  static ScaledProduct of(const Point& point, double copies = 1);
  void merge(const ScaledProduct& other);
  std::optional<double> statistic(AggregateKind kind) const;
};

/// A mean whose weights double with each half-life since 1970. Only their ratios count, so that is the same
/// as halving them with age. They add up to `weight` times 2^`exponent`.
struct DecayedMean {
  /// A value, and then its time in half-lives: the whole number, and the fraction that is left.
  using Point = std::array<double, 3>;

  double count = 0;
  double mean = 0;
  double weight = 0;
  double exponent = 0;

  using Packed = std::array<double, 3>;
  Packed packed() const { return {mean, weight, exponent}; }
  static DecayedMean unpacked(const Packed& packed, const Point& /*first*/, double points) {
    return {points, packed[0], packed[1], packed[2]};
  }

  static DecayedMean of(const Point& point, double copies = 1);
  void merge(const DecayedMean& other);
  std::optional<double> statistic(AggregateKind /*kind*/) const { return mean; }
};

}  // namespace weir
