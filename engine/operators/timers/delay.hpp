// DELAY, as two operators: a DelayIntake receives the rows, and its Delay publishes them later.
#pragma once

#include <deque>

#include "operators/core/operator.hpp"
#include "operators/core/row_queue.hpp"
#include "operators/timers/delay_growth.hpp"

namespace weir {

class DelayIntake;

/// Buffers the rows of its intake until they are due. A delay of zero publishes them in the scheduler's next
/// round of the same input step.
class Delay final : public Operator {
 public:
  explicit Delay(const OperatorSetup& setup);

  /// Must be called before the first row.
  void set_growth(std::shared_ptr<DelayGrowth> growth) { growth_ = std::move(growth); }
  void set_intake(const DelayIntake& intake) { intake_ = &intake; }
  Nanos length() const { return length_; }
  /// For a delay of zero: the message of the feedback limit that this input step has reached, if any.
  std::optional<std::string> exceeded_limit() const;

  /// Whether a row is due that comes of a warm-up while the project is live, or the other way round.
  bool has_due_row_of_other_origin() const;
  bool is_next_history() const {
    return !runs_.empty() && runs_.front().is_history && runs_.front().first <= first_;
  }
  /// Publishes the next row ahead of the timers, so that it can have an input step of its own.
  void publish_next();

  void receive(const std::byte* row) override;
  void on_timer() override;
  void on_end_of_input() override;
  Nanos next_rows_due() const override;

  void save(const StateWriter& state) const override;
  void restore(const StateReader& state) override;

 private:
  /// Consecutive rows of one origin, with the number and the due time of the first.
  struct Run {
    std::int64_t first;
    Nanos due;
    bool is_history;
  };

  void schedule_next();
  void pop();

  Scheduler& scheduler_;
  Faults& faults_;
  Rank rank_;
  Nanos length_;
  bool outlasts_input_;
  const DelayIntake* intake_ = nullptr;
  /// Each row is stored with the time at which it is due, or for a delay of zero with the round.
  RowQueue rows_;
  /// Rows are numbered from 0 as they enter. These are the numbers of the first that waits, and of the next
  /// to come.
  std::int64_t first_ = 0;
  std::int64_t end_ = 0;
  /// Where the origin of the waiting rows changes. Those before the first run are live.
  std::deque<Run> runs_;
  std::shared_ptr<DelayGrowth> growth_;
  LazyTimer timer_ = new_timer();
  /// The clock at the end of input, or kEndOfTime until then.
  Nanos end_of_input_time_ = kEndOfTime;
};

/// Passes its rows to a Delay. The two are separate nodes, so that feedback forms no cycle in the plan.
class DelayIntake final : public Operator {
 public:
  explicit DelayIntake(const OperatorSetup& setup);

  void set_delay(Delay& delay) {
    delay_ = &delay;
    delay.set_intake(*this);
  }
  using Operator::upstream_rows_due;
  void receive(const std::byte* row) override;

 private:
  Delay* delay_ = nullptr;
  lower::Kernel copy_;
};

}  // namespace weir
