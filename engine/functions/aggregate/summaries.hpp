// Removes rows from aggregates that can only merge. Nothing is subtracted, so a row that has left leaves no
// rounding error behind.
//
// A summary, such as Moments, stands for a set of points. It is a struct of doubles that are all 0 for the
// empty set. It has a `count`, `of` for copies of one point, `merge`, `statistic`, and a `Packed` form.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <new>
#include <utility>

#include "base/memory/pool.hpp"

namespace weir {

/// The summary of points that are removed oldest first: a queue made of two stacks, linked through a frame's
/// entries. Newer points are merged as they arrive. Each older point stores the merged summary of itself and
/// the older points after it. When the older points run out, all the newer ones become the older ones.
template <class Summary>
struct SlidingSummary {
  using Point = typename Summary::Point;

  struct Link {
    /// Undefined in the newest link.
    Link* newer;
    Point point;
    /// For an older point: the summary from it on.
    typename Summary::Packed from_here;
  };

  // Only the first two fields are saved. The rest are rebuilt from the points.
  Summary newer_points;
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
    newer_points.merge(Summary::of(point));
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

  Summary total() {
    if (older_points == 0) return newer_points;
    if (!are_older_merged) merge_older();
    Summary all = Summary::unpacked(oldest->from_here, oldest->point, older_points);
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
    for (Summary later; older != nullptr; newer = std::exchange(older, std::exchange(older->newer, newer))) {
      Summary from_here = Summary::of(older->point);
      from_here.merge(later);
      older->from_here = from_here.packed();
      later = from_here;
    }
    are_older_merged = true;
  }
};

/// The summary of points that are removed in any order: a binary trie of the points' bits, in which each node
/// stores the merged summary of its subtree. The trie's shape, and so the result's rounding, depends only on
/// which points it holds.
template <class Summary>
class ChangingSummary {
 public:
  using Point = typename Summary::Point;

  /// `step` is 1 to add the point and -1 to remove it.
  void change(const Point& point, int step, Pool& pool) { root_ = changed(root_, point, step, pool); }
  Summary total() const { return root_->summary; }

 private:
  static constexpr int kLeaf = 64 * std::tuple_size_v<Point>;

  struct Node {
    Summary summary;
    /// A point that shares all its bits before `bit` with those of this subtree.
    Point sample;
    /// The first bit in which the points of this subtree differ.
    int bit = kLeaf;
    std::array<Node*, 2> below{};
  };

  static std::size_t side_of(const Point& point, int bit) {
    return std::bit_cast<std::uint64_t>(point[bit / 64]) >> (63 - bit % 64) & 1U;
  }

  static int first_difference(const Point& a, const Point& b) {
    int bit = 0;
    for (std::size_t side = 0; side < a.size() && bit == static_cast<int>(side * 64); ++side)
      bit += std::countl_zero(std::bit_cast<std::uint64_t>(a[side]) ^ std::bit_cast<std::uint64_t>(b[side]));
    return bit;
  }

  static Node* made(const Node& node, Pool& pool) { return new (pool.allocate(sizeof(Node))) Node(node); }

  /// Adds or removes the point in the subtree of `node`, and returns the subtree's new root.
  static Node* changed(Node* node, const Point& point, int step, Pool& pool) {
    if (node == nullptr) return made({Summary::of(point), point}, pool);
    if (const int bit = first_difference(point, node->sample); bit < node->bit) {
      Node* const rest = node;
      node = made({{}, point, bit}, pool);
      node->below[1 - side_of(point, bit)] = rest;
    }
    Node* remaining = nullptr;
    const std::size_t side = node->bit == kLeaf ? 0 : side_of(point, node->bit);
    if (node->bit != kLeaf) node->below[side] = changed(node->below[side], point, step, pool);
    if (node->bit == kLeaf) {
      node->summary = Summary::of(point, node->summary.count + step);
      if (node->summary.count != 0) return node;
    } else if (node->below[side] == nullptr) {
      remaining = node->below[1 - side];
    } else {
      node->summary = node->below[0]->summary;
      node->summary.merge(node->below[1]->summary);
      return node;
    }
    pool.release(reinterpret_cast<std::byte*>(node), sizeof(Node));
    return remaining;
  }

  Node* root_;
};

}  // namespace weir
