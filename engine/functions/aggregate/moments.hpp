// Variances and covariances. Nothing is ever subtracted from them: sets of rows are only merged. So a row
// that has left leaves no trace, and equal values deviate by exactly 0.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "base/memory/pool.hpp"
#include "functions/aggregate/aggregate_catalog.hpp"

namespace weir {

/// Of some points, each of which is one value or a pair (y, x).
template <std::size_t kDimensions>
struct Moments {
  using Point = std::array<double, kDimensions>;

  double count = 0;
  /// One of the points. The mean counts from it, so that large values with a small spread lose no digits.
  Point origin{};
  Point mean{};
  /// The sums of the squares of the deviations, and for pairs then that of their products.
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
      merge_with_some(other);
  }

  const Moments& total() const { return *this; }
  /// Nothing where SQL has NULL. There is at least one point.
  std::optional<double> statistic(AggregateKind kind) const;

 private:
  void merge_with_some(const Moments& other) {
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

/// For points that leave in the order in which they came: a queue made of two stacks, threaded through a
/// frame's entries. The newer points are merged as they come. Each older one has the merger of itself and the
/// older ones that follow it, and when those run out, all the newer ones take their place.
template <std::size_t kDimensions>
struct SlidingMoments {
  struct Link {
    Link* older;
    Link* newer;
    Moments<kDimensions> from_here;
  };

  // These two are saved. The rest follows from the points.
  Moments<kDimensions> newer_points;
  double older_points;

  Link* oldest;
  Link* newest;
  bool are_older_merged;

  void add(const Moments<kDimensions>& point, Link* link) {
    *link = {newest, nullptr, point};
    (oldest == nullptr ? oldest : newest->newer) = link;
    newest = link;
    newer_points.merge(point);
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

  Moments<kDimensions> total() {
    if (older_points == 0) return newer_points;
    if (!are_older_merged) merge_older();
    Moments<kDimensions> all = oldest->from_here;
    all.merge(newer_points);
    return all;
  }

 private:
  void merge_older() {
    Link* link = newest;
    for (auto left = static_cast<std::int64_t>(newer_points.count); left > 0; --left) link = link->older;
    for (; link != oldest; link = link->older) link->older->from_here.merge(link->from_here);
    are_older_merged = true;
  }
};

/// For points that leave in any order: a binary trie of their bits, each node of which has the merger of
/// those below. Its shape, and so its last digits, depend only on the points that it holds.
template <std::size_t kDimensions>
struct ChangingMoments {
  struct Node;

  Node* root;

  /// `step` is 1 as the point joins and -1 as it leaves.
  void change(const typename Moments<kDimensions>::Point& point, int step, Pool& pool);
  Moments<kDimensions> total() const;
};

}  // namespace weir
