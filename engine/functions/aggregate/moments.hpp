// The state of variances and covariances. Moments are only merged, never subtracted, so a removed row leaves
// no rounding error behind, and equal values have a variance of exactly 0.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "base/memory/pool.hpp"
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

  static Moments of(const Point& point) {
    Moments alone{1, point};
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

  const Moments& total() const { return *this; }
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

/// The moments of points that are removed oldest first: a queue made of two stacks, linked through a frame's
/// entries. Newer points are merged as they arrive. Each older point stores the merged moments of itself and
/// the older points after it. When the older points run out, all the newer ones become the older ones.
template <std::size_t kDimensions>
struct SlidingMoments {
  using Point = typename Moments<kDimensions>::Point;

  struct Link {
    /// Undefined in the newest link.
    Link* newer;
    Point point;
    // For an older point: these fields of the moments from it on. Their origin is the point.
    Point mean;
    decltype(Moments<kDimensions>::squares) squares;
  };

  // Only the first two fields are saved. The rest are rebuilt from the points.
  Moments<kDimensions> newer_points;
  double older_points;

  Link* oldest;
  /// Null from a `take_back` until the next `add`.
  Link* newest;
  bool are_older_merged;

  void add(const Point& point, Link* link) {
    if (newest == nullptr && older_points != 0) [[unlikely]]
      find_newest();
    link->point = point;
    (older_points + newer_points.count == 0 ? oldest : newest->newer) = link;
    newest = link;
    newer_points.merge(Moments<kDimensions>::of(point));
  }

  void remove_oldest() {
    if (older_points == 0) {
      older_points = newer_points.count;
      newer_points = {};
      are_older_merged = false;
    }
    --older_points;
    oldest = oldest->newer;
  }

  /// Removes the newest point. A merge cannot be undone, so all the others become older points, to be merged
  /// again.
  void take_back() {
    older_points += newer_points.count - 1;
    newer_points = {};
    are_older_merged = false;
    newest = nullptr;
  }

  Moments<kDimensions> total() {
    if (older_points == 0) return newer_points;
    if (!are_older_merged) merge_older();
    Moments<kDimensions> all{older_points, oldest->point, oldest->mean, oldest->squares};
    all.merge(newer_points);
    return all;
  }

 private:
  void find_newest() {
    newest = oldest;
    for (auto left = static_cast<std::int64_t>(older_points); left > 1; --left) newest = newest->newer;
  }

  // The links are reversed on the way to the last older point, and put right on the way back.
  void merge_older() {
    Link* older = nullptr;
    Link* newer = oldest;
    for (auto left = static_cast<std::int64_t>(older_points); left > 0; --left)
      older = std::exchange(newer, std::exchange(newer->newer, older));
    for (Moments<kDimensions> later; older != nullptr;
         newer = std::exchange(older, std::exchange(older->newer, newer))) {
      Moments<kDimensions> from_here = Moments<kDimensions>::of(older->point);
      from_here.merge(later);
      older->mean = from_here.mean;
      older->squares = from_here.squares;
      later = from_here;
    }
    are_older_merged = true;
  }
};

/// The moments of points that are removed in any order: a binary trie of the points' bits, in which each node
/// stores the merged moments of its subtree. The trie's shape, and so the result's rounding, depends only on
/// which points it holds.
template <std::size_t kDimensions>
struct ChangingMoments {
  struct Node;

  Node* root;

  /// `step` is 1 to add the point and -1 to remove it.
  void change(const typename Moments<kDimensions>::Point& point, int step, Pool& pool);
  Moments<kDimensions> total() const;
};

}  // namespace weir
