#include "cluster/partition/clock_ticker.hpp"

#include <utility>

namespace weir::cluster {

Nanos ClockTicker::next_due(const Partition& partition, Nanos wall) {
  const Executor& executor = partition.executor();
  if (std::exchange(rows_taken_, partition.rows_taken()) != partition.rows_taken()) {
    silent_since_ = wall;
    clock_before_silence_ = executor.now();
  }
  if (ticked_after_ == partition.latest_message()) return kEndOfTime;
  if (settings_.executor.clock == ClockKind::Arrival)
    return executor.now() == kNoTime ? wall : executor.next_event();
  Nanos to_next_event = 0;
  if (!settings_.idle || clock_before_silence_ == kNoTime || executor.next_event() == kEndOfTime ||
      __builtin_sub_overflow(executor.next_event(), clock_before_silence_, &to_next_event))
    return kEndOfTime;
  return shifted(silent_since_, std::max(*settings_.idle, to_next_event));
}

InputHeader ClockTicker::tick(const Partition& partition, Nanos wall) {
  ticked_after_ = partition.latest_message();
  if (!settings_.idle) return {wall};
  return {wall, {{*ticked_after_, shifted(clock_before_silence_, wall - silent_since_)}}};
}

}  // namespace weir::cluster
