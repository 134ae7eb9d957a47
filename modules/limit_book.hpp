// The order_book module's data structure: one symbol's resting orders, and their totals at each price.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

namespace weir::modules {

enum class Side { Buy, Sell };

struct RestingOrder {
  Side side;
  double price;
  std::int64_t size;
};

struct PriceLevel {
  double price = 0;
  std::int64_t size = 0;
  std::int64_t orders = 0;

  bool operator==(const PriceLevel&) const = default;
};

class LimitBook {
 public:
  using Orders = boost::unordered_flat_map<std::int64_t, RestingOrder>;

  const Orders& orders() const { return orders_; }
  /// Returns null if the book has no order with this id.
  const RestingOrder* find(std::int64_t id) const {
    const auto found = orders_.find(id);
    return found == orders_.end() ? nullptr : &found->second;
  }

  /// Adds the order, or replaces it. A size of 0 removes it. Throws, and changes nothing, if its level would
  /// overflow.
  void set(std::int64_t id, const RestingOrder& order);
  /// Replaces the contents of `to` with the side's best `depth` levels, best first.
  void copy_levels(Side side, std::size_t depth, std::vector<PriceLevel>& to) const;

 private:
  /// One side's levels by price. Bids' prices are negated, so that the best level is first on both sides.
  using Ladder = std::map<double, PriceLevel>;

  static double sort_key_of(const RestingOrder& order) {
    return order.side == Side::Buy ? -order.price : order.price;
  }
  Ladder& ladder_of(const RestingOrder& order) { return order.side == Side::Buy ? bids_ : asks_; }

  Orders orders_;
  Ladder bids_;
  Ladder asks_;
};

}  // namespace weir::modules
