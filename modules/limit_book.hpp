// The order_book module's data structure: one symbol's resting orders, and their totals at each price.
#pragma once

#include <array>

#include <boost/unordered/unordered_flat_map.hpp>

#include "ladder.hpp"

namespace weir::modules {

struct RestingOrder {
  Side side;
  double price;
  std::int64_t size;
};

/// A change returns the best rank of the levels that it has changed, as Ladder::change does. It throws, and
/// changes nothing, if a level's size would overflow.
class LimitBook {
 public:
  using Orders = boost::unordered_flat_map<std::int64_t, RestingOrder>;

  explicit LimitBook(std::size_t depth)
      : depth_(depth), ladders_{Ladder(Side::Buy, depth), Ladder(Side::Sell, depth)} {}

  const Orders& orders() const { return orders_; }
  const Ladder& ladder(Side side) const { return ladders_[static_cast<std::size_t>(side)]; }
  /// Returns `orders().end()` if the book has no order with this id.
  Orders::iterator find(std::int64_t id) { return orders_.find(id); }

  /// The id must be new, and the size above 0.
  std::size_t add(std::int64_t id, const RestingOrder& order);
  /// Gives an order another price and size. A size of 0 removes it.
  std::size_t amend(Orders::iterator resting, double price, std::int64_t size);

 private:
  Ladder& ladder_of(const RestingOrder& order) { return ladders_[static_cast<std::size_t>(order.side)]; }

  std::size_t depth_;
  Orders orders_;
  std::array<Ladder, 2> ladders_;
};

}  // namespace weir::modules
