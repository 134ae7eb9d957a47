// One side of a limit order book: the total size and the number of orders at each price.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace weir::modules {

enum class Side { Buy, Sell };

struct PriceLevel {
  double price = 0;
  std::int64_t size = 0;
  std::int64_t orders = 0;
};

/// Nearly all messages are for prices close to the best, so the best levels are in a short sorted array,
/// which is searched from its best end. The others are in a tree, so that no change to a deep book is slow.
class Ladder {
 public:
  /// `depth` is the number of best levels that can be read.
  Ladder(Side side, std::size_t depth) : sign_(side == Side::Buy ? 1 : -1), depth_(depth) {}

  /// Adds to the totals at a price, and returns the level's rank: 0 for the best, and at least `depth` for
  /// any that cannot be read. Throws, and changes nothing, if the size would overflow.
  std::size_t change(double price, std::int64_t size, std::int64_t orders);

  bool empty() const { return near_.empty(); }
  PriceLevel best() const { return priced(near_.back()); }
  /// Replaces the contents of `to` with the best `depth` levels, best first.
  void copy_best(std::vector<PriceLevel>& to) const;

 private:
  /// `key` is the price times `sign_`, so that a higher key is better on both sides.
  struct Level {
    double key;
    std::int64_t size = 0;
    std::int64_t orders = 0;

    void add(std::int64_t more_size, std::int64_t more_orders);
  };

  PriceLevel priced(const Level& level) const { return {level.key * sign_, level.size, level.orders}; }
  void change_far(double key, std::int64_t size, std::int64_t orders);
  /// Moves levels between the array and the tree, to give the array its usual length.
  void rebalance();

  double sign_;
  std::size_t depth_;
  /// The best levels, best last. There are at least `depth_` of them, unless `far_` is empty.
  std::vector<Level> near_;
  std::map<double, Level> far_;
};

}  // namespace weir::modules
