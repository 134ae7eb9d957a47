#include "limit_book.hpp"

#include <limits>

#include <weir/error.hpp>

namespace weir::modules {

void LimitBook::set(std::int64_t id, const RestingOrder& order) {
  const auto old = orders_.find(id);
  Ladder& ladder = ladder_of(order);
  if (const auto level = ladder.find(sort_key_of(order)); level != ladder.end()) {
    const bool stays =
        old != orders_.end() && old->second.side == order.side && old->second.price == order.price;
    if (level->second.size - (stays ? old->second.size : 0) >
        std::numeric_limits<std::int64_t>::max() - order.size)
      throw Error("the size at that price would overflow");
  }
  if (old != orders_.end()) {
    const auto level = ladder_of(old->second).find(sort_key_of(old->second));
    level->second.size -= old->second.size;
    if (--level->second.orders == 0) ladder_of(old->second).erase(level);
    orders_.erase(old);
  }
  if (order.size == 0) return;
  PriceLevel& level = ladder.try_emplace(sort_key_of(order), PriceLevel{order.price}).first->second;
  level.size += order.size;
  ++level.orders;
  orders_.emplace(id, order);
}

void LimitBook::copy_levels(Side side, std::size_t depth, std::vector<PriceLevel>& to) const {
  to.clear();
  for (const auto& [sort_key, level] : side == Side::Buy ? bids_ : asks_) {
    if (to.size() == depth) return;
    to.push_back(level);
  }
}

}  // namespace weir::modules
