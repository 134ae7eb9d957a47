// Decides in which order a project's operators run, and keeps their timers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "base/time/nanos.hpp"
#include "operators/core/queued_rows.hpp"

namespace weir {

/// An operator's place in the run order.
using Rank = std::size_t;

/// What the scheduler needs of an operator.
class Schedulable {
 public:
  virtual ~Schedulable() = default;
  virtual void take_waiting_rows() = 0;
  virtual void on_timer() {}
  /// Makes `take_waiting_rows` leave the newest `rows` rows queued. Only table joins that run in step use it.
  virtual void hold_back(std::size_t /*rows*/) {}
};

/// Of the operators that have work, the lowest rank runs first and does all of its work.
class Scheduler {
 public:
  Scheduler(std::size_t ranks, const Pool& state)
      : operators_(ranks), is_due_(ranks), waiting_((ranks + 63) / 64), queued_(state) {}

  QueuedRows& queued() { return queued_; }

  /// Changes whenever an outlet gains or loses a reader, which outdates the compiled pipelines.
  const std::uint64_t& wiring_version() const { return wiring_version_; }
  void note_new_wiring() { ++wiring_version_; }

  void register_operator(Rank rank, Schedulable& op) { operators_[rank] = &op; }

  bool is_idle() const { return waiting_count_ == 0; }
  /// 0 exactly when the scheduler is idle. Generated code reads it.
  const std::size_t& waiting_count() const { return waiting_count_; }
  void wake(Rank rank);
  void run();

  /// Between these two calls the scheduler is never idle, so every published row is queued.
  void suspend_direct_calls() { ++waiting_count_; }
  void resume_direct_calls() { --waiting_count_; }
  /// Runs the queued rows of the given operators now, out of rank order. Their timers still fire at their
  /// usual turn.
  void run_early(std::span<const Rank> ranks);
  void hold_back(Rank rank, std::size_t rows) {
    operators_[rank]->hold_back(rows);
    wake(rank);
  }

  /// Runs the operator's `on_timer` once all other work is done, in another round of the same input step.
  void defer(Rank rank);
  /// The number of the current round of this input step, counting from 0.
  std::int64_t round() const { return round_; }
  /// How often `defer` has been called after the first round.
  std::int64_t rows_fed_back() const { return rows_fed_back_; }

  void set_timer(Rank rank, Nanos due);
  void cancel_timers(Rank rank);
  bool has_timers() const { return !timers_.empty(); }
  const Nanos& next_due() const { return next_due_; }
  /// The operator whose timer is due at `next_due`.
  Rank next_rank() const { return timers_.front().second; }
  /// Fires all the timers that are due at `next_due`, in one pass.
  void run_timers();

 private:
  using Timer = std::pair<Nanos, Rank>;

  void run_round();

  /// The number of operators that have work, deferred ones included, plus one for each
  /// `suspend_direct_calls`.
  std::size_t waiting_count_ = 0;
  Nanos next_due_ = kEndOfTime;
  std::uint64_t wiring_version_ = 1;
  /// The time whose timers `run_timers` is firing, or kNoTime.
  Nanos time_of_pass_ = kNoTime;
  std::vector<Schedulable*> operators_;
  std::vector<bool> is_due_;
  /// A bit for each rank that has work. None is set before `first_word_`.
  std::vector<std::uint64_t> waiting_;
  std::size_t first_word_ = 0;
  std::vector<Timer> timers_;
  std::vector<Rank> deferred_;
  std::int64_t round_ = 0;
  std::int64_t rows_fed_back_ = 0;
  QueuedRows queued_;
};

/// An operator's timer for a deadline that only ever moves later. It is not moved with the deadline, so it
/// may fire early, and its owner then sets it again.
class LazyTimer {
 public:
  LazyTimer(Scheduler& scheduler, Rank rank) : scheduler_(&scheduler), rank_(rank) {}

  bool is_set() const { return due_ != kEndOfTime; }
  /// Does nothing if the timer is set already, or if `due` is kEndOfTime.
  void set(Nanos due) {
    if (is_set() || due == kEndOfTime) return;
    due_ = std::max(due, kNoTime + 1);
    scheduler_->set_timer(rank_, due_);
  }
  /// Like `set`, for the rare deadline that has moved earlier. The operator is still woken at the old one.
  void bring_forward(Nanos due) {
    if (due < due_) due_ = kEndOfTime;
    set(due);
  }
  /// Called from `on_timer`. Returns whether the timer is due, and if so clears it.
  bool fire_if_due(Nanos now) {
    if (due_ > now) return false;
    due_ = kEndOfTime;
    return true;
  }

 private:
  Scheduler* scheduler_;
  Rank rank_;
  Nanos due_ = kEndOfTime;
};

}  // namespace weir
