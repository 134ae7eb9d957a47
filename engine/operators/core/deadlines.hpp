// Holds an operator's groups or rows until a plan::Completion says that they are complete.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "lower/emitter.hpp"
#include "operators/core/scheduler.hpp"
#include "operators/core/state_io.hpp"
#include "plan/time_bound.hpp"

namespace weir {

/// Items are due when the clock passes the latest time that a row with their key can have. A key is the value
/// of the completion's key, or kNoTime if that is NULL or there is none.
///
/// A key may be past that time already, if a row's time is not what its TIME column says, as with the bars of
/// another project. Its items are then due at the end of the clock's own period.
template <class Item>
class Deadlines {
 public:
  Deadlines(const plan::Completion& completion, KernelContext& context, Scheduler& scheduler, Rank rank)
      : bound_(completion.bound), context_(context), scheduler_(scheduler), rank_(rank) {}

  /// Whether a row with this key is too late, as the results for its time may have been published.
  bool has_closed(Nanos key, bool is_late_row) {
    const Nanos latest = latest_time(key);
    return context_.uses_own_times && latest < context_.now && (is_late_row || latest <= closed_until_);
  }

  /// Returns all the items that are due with the new one, which is their last.
  std::vector<Item>& add(Nanos key, Item item) {
    const Nanos latest = latest_time(key);
    const Nanos due = latest >= context_.now ? latest : end_of_present_period();
    const auto [batch, is_new] = batches_.try_emplace(due);
    if (is_new && due != kEndOfTime) scheduler_.set_timer(rank_, due);
    batch->second.latest_time = std::max(batch->second.latest_time, latest);
    batch->second.items.push_back(item);
    return batch->second.items;
  }

  /// It is kEndOfTime if all the items wait for the end of input.
  Nanos next_due() const { return batches_.empty() ? kEndOfTime : batches_.begin()->first; }

  /// Removes and returns the next items that are due together, or none. In the operator's last turn, all are.
  std::vector<Item> take_due(bool is_last_turn) {
    if (batches_.empty() || (next_due() > context_.now && !is_last_turn)) return {};
    Batch batch = std::move(batches_.extract(batches_.begin()).mapped());
    closed_until_ = std::max(closed_until_, batch.latest_time);
    return std::move(batch.items);
  }

  /// Visits the items in the order in which they will be due.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const auto& [due, batch] : batches_) std::ranges::for_each(batch.items, visit);
  }

  // The owner saves the items, and adds them again.
  void save(const StateWriter& state, const std::string& role) const {
    state.add(role, {{"closed_until", Type::Timestamp}}).add(closed_until_);
  }
  void restore(const StateReader& state, const std::string& role) {
    for (const StateRow& row : state.rows(role)) closed_until_ = integer_at(row, 0);
  }

 private:
  struct Batch {
    Nanos latest_time = kNoTime;
    std::vector<Item> items;
  };

  Nanos latest_time(Nanos key) {
    if (key != last_key_) last_ = bound_.latest_time(last_key_ = key);
    return last_;
  }

  Nanos end_of_present_period() const {
    if (bound_.steps.empty() || !bound_.steps.front().period) return context_.now;
    return low_half(std::min<Int128>(bound_.steps.front().period->around(context_.now).end - 1, kEndOfTime));
  }

  const plan::TimeBound& bound_;
  KernelContext& context_;
  Scheduler& scheduler_;
  Rank rank_;
  std::map<Nanos, Batch> batches_;
  /// The greatest latest time among the keys that have been taken.
  Nanos closed_until_ = kNoTime;
  /// The last call of `latest_time`. Consecutive rows usually have the same key.
  Nanos last_key_ = kNoTime;
  Nanos last_ = kEndOfTime;
  Pool::OnClear on_clear_{context_.pool, [this] { batches_.clear(); }};
};

/// Emits a key for Deadlines.
inline ir::Int emit_deadline_key(lower::Emitter& code, const lower::Scalar& time) {
  if (!time.null) return time.word;
  return code.select(code.is_null(time.null), ir::Condition::Equal, code.constant(0), time.word,
                     code.constant(kNoTime));
}

/// Reads a key for Deadlines from a row.
inline Nanos deadline_key(const Place& place, const std::byte* row) {
  return place.is_null(row) ? kNoTime : place.load<Nanos>(row);
}

}  // namespace weir
