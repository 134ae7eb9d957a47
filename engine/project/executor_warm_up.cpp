// How an Executor enters and leaves a warm-up, and saves where it stands.

#include "operators/timers/delay.hpp"
#include "project/executor.hpp"

namespace weir {

void Executor::set_live(bool is_live) {
  if (std::exchange(context_.is_live, is_live) == is_live) return;
  has_warmed_up_ = true;
  for (plan::StreamId id = 0; id < plan_->streams.size(); ++id) graph_.stream(id).set_muted(!is_live);
}

void Executor::set_warming_up(bool is_warming_up) {
  if (std::exchange(is_warming_up_, is_warming_up) == is_warming_up) return;
  set_live(!is_warming_up);
  for (plan::StreamId id = 0; id < plan_->streams.size(); ++id)
    graph_.stream(id).announce_warm_up(is_warming_up);
}

void Executor::move_clock_to_row(Nanos time, bool is_warm_up) {
  if (is_warm_up) set_warming_up(true);
  move_clock(time);
  set_warming_up(is_warm_up);
}

void Executor::run_delayed_rows_of_other_origin() {
  for (const plan::NodeId id : delays_) {
    for (auto& delay = static_cast<Delay&>(graph_.at(id)); delay.has_due_row_of_other_origin();) {
      run_as(delay.is_next_history(), [&] {
        delay.publish_next();
        run_until_idle();
      });
    }
  }
}

Nanos Executor::live_until() const {
  Nanos latest = is_warming_up_ ? kNoTime : context_.now;
  for (const ReorderBuffer::Row& row : waiting_.in_order())
    latest = row.is_warm_up ? latest : std::max(latest, row.time);
  return latest;
}

void Executor::expect_history() {
  if (live_until() == kNoTime) return;
  has_warmed_up_ = true;
  history_ends_.drop_history_until(live_until());
}

void Executor::observe_history(Nanos time) {
  if (shifted(time, -options_.max_delay) > context_.now) set_warming_up(true);
  observe_time(time);
}

void Executor::end_warm_up(Nanos time) {
  if (!is_warming_up_) return;
  observe_time(time);
  set_warming_up(false);
}

void Executor::save_warm_up(StateEncoder& state, const std::vector<ReorderBuffer::Row>& waiting) const {
  if (!has_warmed_up_) return;
  const StateWriter own(state, kWarmUpOwner);
  own.add("clock", {{"is_warming_up", Type::Long}}).add(std::int64_t{is_warming_up_ ? 1 : 0});
  StateRows positions = own.add("waiting", {{"position", Type::Long}});
  for (std::int64_t position = 0; position < std::ssize(waiting); ++position) {
    if (waiting[position].is_warm_up) positions.add(position);
  }
  history_ends_.save(own);
}

void Executor::restore_warm_up(const SavedState& state, std::map<std::int64_t, ReorderBuffer::Row>& waiting) {
  has_warmed_up_ = state.contains(kWarmUpOwner.name + ":clock");
  if (!has_warmed_up_) return;
  const StateReader own(state, kWarmUpOwner);
  set_warming_up(integer_at(own.rows("clock").front(), 0) != 0);
  for (const StateRow& row : own.rows("waiting")) {
    if (const auto found = waiting.find(integer_at(row, 0)); found != waiting.end())
      found->second.is_warm_up = true;
  }
  history_ends_.restore(own);
}

}  // namespace weir
