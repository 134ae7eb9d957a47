#include "ladder.hpp"

#include <algorithm>

#include <weir/error.hpp>

namespace weir::modules {
namespace {

// The array usually has this many levels beyond the depth, and at most twice as many.
constexpr std::size_t kSpareLevels = 128;

}  // namespace

void Ladder::Level::add(std::int64_t more_size, std::int64_t more_orders) {
  std::int64_t total = 0;
  if (__builtin_add_overflow(size, more_size, &total)) [[unlikely]]
    throw Error("the size at that price would overflow");
  size = total;
  orders += more_orders;
}

std::size_t Ladder::change(double price, std::int64_t size, std::int64_t orders) {
  const double key = price * sign_;
  if (!far_.empty() && key < near_.front().key) [[unlikely]] {
    change_far(key, size, orders);
    return depth_;
  }
  const auto level =
      std::ranges::find_if(near_.rbegin(), near_.rend(), [&](const Level& each) { return each.key <= key; });
  const std::size_t rank = level - near_.rbegin();
  if (level == near_.rend() || level->key != key) {
    near_.insert(level.base(), {key, size, orders});
    if (near_.size() > depth_ + 2 * kSpareLevels) rebalance();
    return rank;
  }
  level->add(size, orders);
  if (level->orders != 0) return rank;
  near_.erase(level.base() - 1);
  if (near_.size() < depth_ && !far_.empty()) rebalance();
  return rank;
}

void Ladder::change_far(double key, std::int64_t size, std::int64_t orders) {
  const auto level = far_.try_emplace(key, Level{key}).first;
  level->second.add(size, orders);
  if (level->second.orders == 0) far_.erase(level);
}

void Ladder::rebalance() {
  const std::ptrdiff_t excess = std::ssize(near_) - static_cast<std::ptrdiff_t>(depth_ + kSpareLevels);
  if (excess > 0) {
    std::for_each_n(near_.begin(), excess,
                    [&](const Level& level) { far_.emplace_hint(far_.end(), level.key, level); });
    near_.erase(near_.begin(), near_.begin() + excess);
    return;
  }
  const std::ptrdiff_t lack = std::min(-excess, std::ssize(far_));
  const auto first = std::prev(far_.end(), lack);
  const auto room = near_.insert(near_.begin(), lack, Level{});
  std::transform(first, far_.end(), room, [](const auto& entry) { return entry.second; });
  far_.erase(first, far_.end());
}

void Ladder::copy_best(std::vector<PriceLevel>& to) const {
  to.resize(std::min(depth_, near_.size()));
  auto level = near_.rbegin();
  for (PriceLevel& each : to) each = priced(*level++);
}

}  // namespace weir::modules
