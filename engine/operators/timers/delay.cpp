#include "operators/timers/delay.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "operators/core/faults.hpp"

namespace weir {
namespace {

constexpr std::int64_t kMostRounds = 1000;
// A cycle that doubles its rows would never get as far as the last round.
constexpr std::int64_t kMostRowsFedBack = 1'000'000;

}  // namespace

Delay::Delay(const OperatorSetup& setup)
    : Operator(setup),
      scheduler_(setup.execution_context.scheduler),
      faults_(setup.execution_context.faults),
      rank_(setup.rank),
      length_(node().as<plan::Delay>()->length),
      rows_(outlet().layout(), context().pool) {}

std::optional<std::string> Delay::excess() const {
  if (scheduler_.round() == kMostRounds)
    return fmt::format("rows have gone through a DELAY of zero {} times for one input",
                       with_thousands(kMostRounds));
  if (scheduler_.rows_fed_back() < kMostRowsFedBack) return std::nullopt;
  return fmt::format("{} rows have been fed back through a DELAY of zero for one input",
                     with_thousands(kMostRowsFedBack));
}

void Delay::receive(const std::byte* row) {
  if (length_ == 0 && context().now > last_time_) return faults_.count_unrun_timer();
  growth_->enter(context().now, scheduler_.round() != 0, size_with_strings(outlet().layout(), row), node());
  if (length_ == 0) {
    rows_.push(scheduler_.round() + 1, row);
    return scheduler_.defer(rank_);
  }
  rows_.push(shifted(context().now, length_), row);
  plan_next();
}

void Delay::on_timer() {
  if (length_ != 0 && !alarm_.rings(context().now)) return;
  const Nanos present = length_ == 0 ? scheduler_.round() : context().now;
  for (; !rows_.empty() && rows_.front_time() <= present; rows_.pop()) {
    const Arena::Scope scratch = scratch_of_row();
    growth_->leave(context().now, length_ != 0, size_with_strings(outlet().layout(), rows_.front()));
    outlet().publish(rows_.front());
  }
  if (length_ != 0) plan_next();
}

void Delay::plan_next() {
  for (; !rows_.empty() && rows_.front_time() > last_time_; rows_.pop()) faults_.count_unrun_timer();
  if (!rows_.empty()) alarm_.set(rows_.front_time());
}

void Delay::on_end_of_input() {
  last_time_ = context().now;
  cancel_timers();
  alarm_ = new_alarm();
  plan_next();
}

void Delay::restore(const StateReader& state) {
  rows_.restore(state, "rows");
  plan_next();
}

DelayIntake::DelayIntake(const OperatorSetup& setup) : Operator(setup) {
  lower::Emitter code;
  lower::Expressions values(code, lower::input_columns(code, input()));
  emit_output(values);
  copy_ = compile(code);
}

void DelayIntake::receive(const std::byte* row) {
  if (delay_->length() != 0 && !has_time_for(row)) return;
  if (const auto excess = delay_->length() == 0 ? delay_->excess() : std::nullopt)
    return fail(*excess, input(), row);
  copy_.run(context(), &row);
  delay_->receive(output());
}

}  // namespace weir
