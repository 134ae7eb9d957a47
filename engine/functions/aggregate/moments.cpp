#include "functions/aggregate/moments.hpp"

#include <algorithm>
#include <bit>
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

template <std::size_t kDimensions>
struct ChangingMoments<kDimensions>::Node {
  using Point = typename Moments<kDimensions>::Point;
  static constexpr int kLeaf = 64 * kDimensions;

  Moments<kDimensions> moments;
  /// The first bit in which the points of this subtree differ.
  int bit = kLeaf;
  std::array<Node*, 2> below{};

  static std::size_t side_of(const Point& point, int bit) {
    return std::bit_cast<std::uint64_t>(point[bit / 64]) >> (63 - bit % 64) & 1U;
  }

  static int first_difference(const Point& a, const Point& b) {
    int bit = 0;
    for (std::size_t side = 0; side < kDimensions && bit == static_cast<int>(side * 64); ++side)
      bit += std::countl_zero(std::bit_cast<std::uint64_t>(a[side]) ^ std::bit_cast<std::uint64_t>(b[side]));
    return bit;
  }

  static Node* made(const Node& node, Pool& pool) { return new (pool.allocate(sizeof(Node))) Node(node); }

  /// Adds or removes the point in the subtree of `node`, and returns the subtree's new root.
  static Node* changed(Node* node, const Point& point, int step, Pool& pool) {
    if (node == nullptr) return made({Moments<kDimensions>::of(point)}, pool);
    if (const int bit = first_difference(point, node->moments.origin); bit < node->bit) {
      Node* const rest = node;
      node = made({{}, bit}, pool);
      node->below[1 - side_of(point, bit)] = rest;
    }
    Node* remaining = nullptr;
    const std::size_t side = node->bit == kLeaf ? 0 : side_of(point, node->bit);
    if (node->bit != kLeaf) node->below[side] = changed(node->below[side], point, step, pool);
    if (node->bit == kLeaf) {
      node->moments.count += step;
      if (node->moments.count != 0) return node;
    } else if (node->below[side] == nullptr) {
      remaining = node->below[1 - side];
    } else {
      node->moments = node->below[0]->moments;
      node->moments.merge(node->below[1]->moments);
      return node;
    }
    pool.release(reinterpret_cast<std::byte*>(node), sizeof(Node));
    return remaining;
  }
};

template <std::size_t kDimensions>
void ChangingMoments<kDimensions>::change(const typename Moments<kDimensions>::Point& point, int step,
                                          Pool& pool) {
  root = Node::changed(root, point, step, pool);
}

template <std::size_t kDimensions>
Moments<kDimensions> ChangingMoments<kDimensions>::total() const {
  return root->moments;
}

template struct Moments<1>;
template struct Moments<2>;
template struct ChangingMoments<1>;
template struct ChangingMoments<2>;

}  // namespace weir
