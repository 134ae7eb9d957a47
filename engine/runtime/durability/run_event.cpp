#include "runtime/durability/run_event.hpp"

namespace weir {

using ClockMove = journal::ClockEvent::Kind;

void run_event(Executor& executor, const journal::ClockEvent& event) {
  switch (event.kind) {
    case ClockMove::Observe: return executor.observe_time(event.time);
    case ClockMove::Advance: return executor.advance_to(event.time);
    case ClockMove::RunWaitingRows: return executor.run_waiting_rows();
    case ClockMove::ObserveHistory: return executor.observe_history(event.time);
    case ClockMove::ExpectHistory: return executor.expect_history();
    case ClockMove::EndWarmUp: return executor.end_warm_up(event.time);
  }
}

void run_event(Executor& executor, const journal::SinkErrorEvent& event) {
  if (const auto stream = executor.plan().find_stream(event.stream))
    executor.fail_sink(*stream, event.message, event.row);
}

bool moves_clock(const Executor& executor, const journal::ClockEvent& event) {
  if (event.kind == ClockMove::RunWaitingRows) return executor.has_waiting_rows();
  if (event.kind == ClockMove::EndWarmUp) return executor.is_warming_up();
  if (event.kind == ClockMove::ExpectHistory) return executor.live_until() != kNoTime;
  if (event.time == kNoTime) return false;
  const Nanos clock =
      event.kind != ClockMove::Advance ? shifted(event.time, -executor.options().max_delay) : event.time;
  return clock > executor.now() || clock >= executor.next_event();
}

}  // namespace weir
