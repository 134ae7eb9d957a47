#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "base/time/nanos.hpp"
#include "operators/core/queued_rows.hpp"

namespace weir {

/// An operator's place in the order in which they run.
using Rank = std::size_t;

class Schedulable {
 public:
  virtual ~Schedulable() = default;
  virtual void take_waiting_rows() = 0;
  virtual void on_timer() {}
  /// Has `take_waiting_rows` leave that many of the newest rows. Only for tasks that run in step.
  virtual void hold_back(std::size_t /*rows*/) {}
};

/// The scheduler: of the operators that have work, the lowest rank runs first and does all of it.
class Scheduler {
 public:
  Scheduler(std::size_t ranks, const Pool& state)
      : tasks_(ranks), is_due_(ranks), waiting_((ranks + 63) / 64), queued_(state) {}

  QueuedRows& queued() { return queued_; }

  void enrol(Rank rank, Schedulable& task) { tasks_[rank] = &task; }

  bool is_idle() const { return waiting_count_ == 0; }
  void wake(Rank rank);
  void run();

  /// Between these it is never idle, so every row waits.
  void hold() { ++waiting_count_; }
  void release() { --waiting_count_; }
  /// Gives those tasks the rows that wait for them, ahead of their turns. Their timers stay for those.
  void run_early(std::span<const Rank> ranks);
  void hold_back(Rank rank, std::size_t rows) {
    tasks_[rank]->hold_back(rows);
    wake(rank);
  }

  /// Has its `on_timer` run once all else is done, in another round of the same input.
  void defer(Rank rank);
  /// How many rounds have gone before this one.
  std::int64_t round() const { return round_; }
  /// How often `defer` has been called since the first round.
  std::int64_t rows_fed_back() const { return rows_fed_back_; }

  void set_timer(Rank rank, Nanos due);
  void cancel_timers(Rank rank);
  bool has_timers() const { return !timers_.empty(); }
  const Nanos& next_due() const { return next_due_; }
  /// The task whose timer that is.
  Rank next_rank() const { return timers_.front().second; }
  /// Runs all that is due at `next_due`, in one pass.
  void run_timers();

 private:
  using Timer = std::pair<Nanos, Rank>;

  void run_round();

  /// Deferred tasks count too.
  std::size_t waiting_count_ = 0;
  Nanos next_due_ = kEndOfTime;
  Nanos time_of_pass_ = kNoTime;
  std::vector<Schedulable*> tasks_;
  std::vector<bool> is_due_;
  /// A bit for each rank. None is set before `first_word_`.
  std::vector<std::uint64_t> waiting_;
  std::size_t first_word_ = 0;
  std::vector<Timer> timers_;
  std::vector<Rank> deferred_;
  std::int64_t round_ = 0;
  std::int64_t rows_fed_back_ = 0;
  QueuedRows queued_;
};

/// A timer of one task, for a time that only ever moves later. It may ring early, and is then set again.
class LazyTimer {
 public:
  LazyTimer(Scheduler& scheduler, Rank rank) : scheduler_(&scheduler), rank_(rank) {}

  bool is_set() const { return due_ != kEndOfTime; }
  /// Does nothing if it is set, or for the end of time.
  void set(Nanos due) {
    if (is_set() || due == kEndOfTime) return;
    due_ = std::max(due, kNoTime + 1);
    scheduler_->set_timer(rank_, due_);
  }
  /// For `on_timer`. It is then no longer set.
  bool rings(Nanos now) {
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
