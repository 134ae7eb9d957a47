#pragma once

#include "operators/core/operator.hpp"
#include "operators/core/row_queue.hpp"
#include "operators/timers/delay_growth.hpp"

namespace weir {

/// Gives each row of its intake again, later.
class Delay final : public Operator {
 public:
  explicit Delay(const OperatorSetup& setup);

  /// Before the first row.
  void share(std::shared_ptr<DelayGrowth> growth) { growth_ = std::move(growth); }
  Nanos length() const { return length_; }
  /// For a delay of zero: why it can take no more rows during this input, if that is so.
  std::optional<std::string> excess() const;

  void receive(const std::byte* row) override;
  void on_timer() override;
  void on_end_of_input() override;

  void save(const StateWriter& state) const override { rows_.save(state, "rows"); }
  void restore(const StateReader& state) override;

 private:
  void plan_next();

  Scheduler& scheduler_;
  Faults& faults_;
  Rank rank_;
  Nanos length_;
  /// Each with the time at which it is due, or for a delay of zero the round.
  RowQueue rows_;
  std::shared_ptr<DelayGrowth> growth_;
  LazyTimer alarm_ = new_alarm();
  /// That of the last input, once there is no more.
  Nanos last_time_ = kEndOfTime;
};

class DelayIntake final : public Operator {
 public:
  explicit DelayIntake(const OperatorSetup& setup);

  void feed(Delay& delay) { delay_ = &delay; }
  void receive(const std::byte* row) override;

 private:
  Delay* delay_ = nullptr;
  lower::Kernel copy_;
};

}  // namespace weir
