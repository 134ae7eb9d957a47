#include "cluster/partition/clock_ticker.hpp"

#include <utility>

namespace weir::cluster {

Nanos Ticker::next_due(const Partition& partition, Nanos wall) {
  const Machine& machine = partition.machine();
  if (std::exchange(rows_taken_, partition.rows_taken()) != partition.rows_taken()) {
    silent_since_ = wall;
    clock_before_silence_ = machine.now();
  }
  if (ticked_after_ == partition.latest_message()) return kEndOfTime;
  if (settings_.machine.clock == ClockKind::Arrival)
    return machine.now() == kNoTime ? wall : machine.next_event();
  Nanos to_next_event = 0;
  if (!settings_.idle || clock_before_silence_ == kNoTime || machine.next_event() == kEndOfTime ||
      __builtin_sub_overflow(machine.next_event(), clock_before_silence_, &to_next_event))
    return kEndOfTime;
  return shifted(silent_since_, std::max(*settings_.idle, to_next_event));
}

InputHead Ticker::tick(const Partition& partition, Nanos wall) {
  ticked_after_ = partition.latest_message();
  if (!settings_.idle) return {wall};
  return {wall, {{*ticked_after_, shifted(clock_before_silence_, wall - silent_since_)}}};
}

}  // namespace weir::cluster
