// The timers of one native module, indexed by id and by the order in which they fire.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/time/nanos.hpp"

namespace weir {

class ModuleTimers {
 public:
  struct Timer {
    Nanos due;
    std::int64_t id;
    /// Whether the timer fires even if it is due after the end of input.
    bool outlasts_input;
    /// How many timers of the same time have set each other before this one.
    std::int64_t round = 0;

    auto operator<=>(const Timer& other) const {
      return std::tie(due, round, id) <=> std::tie(other.due, other.round, other.id);
    }
  };

  void set(const Timer& timer) {
    cancel(timer.id);
    by_id_[timer.id] = in_order_.insert(timer).first;
  }

  void cancel(std::int64_t id) {
    if (const auto found = by_id_.extract(id)) in_order_.erase(found.mapped());
  }

  void clear() { *this = {}; }
  const std::set<Timer>& in_order() const { return in_order_; }
  std::optional<Timer> first() const {
    return in_order_.empty() ? std::nullopt : std::optional(*in_order_.begin());
  }

 private:
  std::set<Timer> in_order_;
  std::map<std::int64_t, std::set<Timer>::iterator> by_id_;
};

}  // namespace weir
