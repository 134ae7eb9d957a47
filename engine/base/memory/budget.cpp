#include "base/memory/budget.hpp"

#include <algorithm>

namespace weir {

void Budget::cancel(std::string reason) {
  const std::scoped_lock lock(mutex_);
  if (!is_spent_.exchange(true)) reason_ = std::move(reason);
}

std::optional<std::string> Budget::reason() const {
  const std::scoped_lock lock(mutex_);
  return is_spent_ ? std::optional(reason_) : std::nullopt;
}

void Budget::limit_memory(std::size_t bytes, std::string refusal) {
  const std::scoped_lock lock(mutex_);
  limit_ = static_cast<std::int64_t>(std::min<std::size_t>(bytes, kUnlimited - 1));
  if (!is_spent_) reason_ = std::move(refusal);
}

bool Budget::has_room_for(std::size_t bytes) {
  if (std::cmp_greater(bytes, limit_ - std::max<std::int64_t>(used_, 0))) is_spent_ = true;
  return !is_spent();
}

void Budget::throw_if_spent() const {
  if (is_spent()) throw Interrupted(reason().value_or(""));
}

}  // namespace weir
