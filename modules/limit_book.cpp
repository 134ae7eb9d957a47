#include "limit_book.hpp"

#include <algorithm>

namespace weir::modules {

std::size_t LimitBook::add(std::int64_t id, const RestingOrder& order) {
  const std::size_t rank = ladder_of(order).change(order.price, order.size, 1);
  orders_.emplace(id, order);
  return rank;
}

std::size_t LimitBook::amend(Orders::iterator resting, double price, std::int64_t size) {
  RestingOrder& order = resting->second;
  Ladder& levels = ladder_of(order);
  std::size_t rank = depth_;
  if (size == 0) {
    rank = levels.change(order.price, -order.size, -1);
    orders_.erase(resting);
    return rank;
  }
  if (price != order.price) {
    rank = levels.change(price, size, 1);  // This goes first, as only it can throw.
    rank = std::min(rank, levels.change(order.price, -order.size, -1));
  } else if (size != order.size) {
    rank = levels.change(price, size - order.size, 0);
  }
  order = {order.side, price, size};
  return rank;
}

}  // namespace weir::modules
