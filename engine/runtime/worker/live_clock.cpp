#include "runtime/worker/live_clock.hpp"

#include "base/time/clocks.hpp"

namespace weir {

Nanos LiveClock::tick(bool is_followed) {
  constexpr Nanos kPeriodIfFollowed = 100 * kMillisecond;
  if (is_frozen_ || !(is_arrival_ || idle_)) return kEndOfTime;
  const Nanos wall = wall_time();
  if (is_arrival_) instance_->move_clock({journal::ClockEvent::Kind::Advance, wall});
  const Nanos next = is_arrival_ ? instance_->executor().next_event() : tick_when_idle(wall);
  return is_followed ? std::min(next, wall + kPeriodIfFollowed) : next;
}

Nanos LiveClock::tick_when_idle(Nanos wall) {
  const Executor& executor = instance_->executor();
  if (executor.now() == kNoTime) return kEndOfTime;
  if (std::exchange(has_new_rows_, false) || executor.now() != moved_to_) {
    silent_since_ = wall;
    clock_before_silence_ = moved_to_ = executor.now();
  }
  if (wall - silent_since_ >= *idle_) {
    moved_to_ = std::max(moved_to_, shifted(clock_before_silence_, wall - silent_since_));
    instance_->move_clock({journal::ClockEvent::Kind::Advance, moved_to_});
  }
  Nanos to_next_event = 0;
  if (executor.next_event() == kEndOfTime ||
      __builtin_sub_overflow(executor.next_event(), clock_before_silence_, &to_next_event))
    return kEndOfTime;
  return shifted(silent_since_, std::max(*idle_, to_next_event));
}

}  // namespace weir
