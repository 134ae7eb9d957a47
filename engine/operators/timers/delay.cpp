#include "operators/timers/delay.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "operators/core/faults.hpp"

namespace weir {
namespace {

constexpr std::int64_t kMaxRounds = 1000;
// A cycle that doubles its rows would never get as far as the last round.
constexpr std::int64_t kMaxRowsFedBack = 1'000'000;

}  // namespace

Delay::Delay(const OperatorSetup& setup)
    : Operator(setup),
      scheduler_(setup.execution_context.scheduler),
      faults_(setup.execution_context.faults),
      rank_(setup.rank),
      length_(node().as<plan::Delay>()->length),
      outlasts_input_(node().as<plan::Delay>()->join_side.has_value()),
      rows_(outlet().layout(), context().pool) {}

std::optional<std::string> Delay::exceeded_limit() const {
  if (scheduler_.round() == kMaxRounds)
    return fmt::format("rows have gone through a DELAY of zero {} times for one input",
                       with_thousands(kMaxRounds));
  if (scheduler_.rows_fed_back() < kMaxRowsFedBack) return std::nullopt;
  return fmt::format("{} rows have been fed back through a DELAY of zero for one input",
                     with_thousands(kMaxRowsFedBack));
}

void Delay::receive(const std::byte* row) {
  if (length_ == 0 && context().now > end_of_input_time_) return faults_.count_unrun_timer();
  growth_->enter(context().now, scheduler_.round() != 0, size_with_strings(outlet().layout(), row), node());

  if (context().is_live == (!runs_.empty() && runs_.back().is_history)) [[unlikely]]
    runs_.push_back({end_, shifted(context().now, length_), !context().is_live});
  ++end_;
  if (length_ == 0) {
    rows_.push(scheduler_.round() + 1, row);
    return scheduler_.defer(rank_);
  }
  // A timer at kEndOfTime never fires.
  rows_.push(std::min(shifted(context().now, length_), kEndOfTime - (outlasts_input_ ? 1 : 0)), row);
  schedule_next();
}

void Delay::pop() {
  rows_.pop();
  ++first_;
  if (rows_.empty()) return runs_.clear();
  if (runs_.size() > 1 && runs_[1].first <= first_) runs_.pop_front();
  if (!runs_.empty() && !runs_.front().is_history) runs_.pop_front();
}

bool Delay::has_due_row_of_other_origin() const {
  if (length_ == 0 || rows_.empty() || rows_.front_time() > context().now) return false;
  const auto next_run = std::ranges::find_if(runs_, [this](const Run& run) { return run.first > first_; });
  return is_next_history() == context().is_live ||
         (next_run != runs_.end() && next_run->due <= context().now);
}

void Delay::publish_next() {
  growth_->leave(context().now, true, size_with_strings(outlet().layout(), rows_.front()));
  outlet().publish(rows_.front());
  pop();
}

void Delay::on_timer() {
  if (length_ != 0 && !timer_.fire_if_due(context().now)) return;
  const Nanos present = length_ == 0 ? scheduler_.round() : context().now;
  for (; !rows_.empty() && rows_.front_time() <= present; pop()) {
    const Arena::Scope scratch = scratch_of_row();
    growth_->leave(context().now, length_ != 0, size_with_strings(outlet().layout(), rows_.front()));
    rows_.has_second_by(present) ? outlet().publish(rows_.front()) : outlet().publish_last(rows_.front());
  }
  if (length_ != 0) schedule_next();
}

void Delay::schedule_next() {
  for (; !rows_.empty() && rows_.front_time() > end_of_input_time_; pop()) faults_.count_unrun_timer();
  if (!rows_.empty()) timer_.set(rows_.front_time());
}

// The right rows of an as-of join lead to no result by themselves.
Nanos Delay::next_rows_due() const {
  if (node().as<plan::Delay>()->join_side != 0U) return kEndOfTime;
  return rows_.empty() ? intake_->upstream_rows_due() : rows_.front_time();
}

void Delay::on_end_of_input() {
  if (outlasts_input_) return;
  end_of_input_time_ = context().now;
  cancel_timers();
  timer_ = new_timer();
  schedule_next();
}

void Delay::save(const StateWriter& state) const {
  rows_.save(state, "rows");
  StateRows runs =
      state.add(kWarmUpRole, {{"first", Type::Long}, {"due", Type::Timestamp}, {"is_history", Type::Long}});
  for (const auto& [first, due, is_history] : runs_)
    runs.add(std::max(first, first_) - first_, due, std::int64_t{is_history ? 1 : 0});
}

void Delay::restore(const StateReader& state) {
  rows_.restore(state, "rows");
  first_ = 0;
  end_ = static_cast<std::int64_t>(state.rows("rows").size());
  runs_.clear();
  for (const StateRow& run : state.rows(kWarmUpRole))
    runs_.push_back({integer_at(run, 0), integer_at(run, 1), integer_at(run, 2) != 0});
  schedule_next();
}

DelayIntake::DelayIntake(const OperatorSetup& setup) : Operator(setup) {
  lower::Emitter code;
  lower::Expressions values(code, lower::input_columns(code, input()));
  emit_output(values);
  copy_ = compile(code);
}

void DelayIntake::receive(const std::byte* row) {
  if (delay_->length() != 0 && !has_time_for(row)) return;
  if (const auto excess = delay_->length() == 0 ? delay_->exceeded_limit() : std::nullopt)
    return fail(*excess, input(), row);
  copy_.run(context(), &row);
  delay_->receive(output());
}

}  // namespace weir
