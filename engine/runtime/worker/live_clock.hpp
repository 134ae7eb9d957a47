// Applies the wall clock to a live project.
#pragma once

#include "runtime/worker/project_instance.hpp"

namespace weir {

/// The message for a row that is rejected because its time is beyond max_ahead.
std::string too_far_ahead(Nanos time, Nanos max_ahead);

/// The wall clock has three uses: it drives the arrival clock, it advances an idle event clock, and it bounds
/// the times of rows by max_ahead.
class LiveClock {
 public:
  explicit LiveClock(ProjectInstance& instance)
      : instance_(&instance),
        is_arrival_(instance.settings().executor.clock == ClockKind::Arrival),
        idle_(instance.settings().idle),
        max_ahead_(instance.settings().max_ahead) {}

  bool is_arrival() const { return is_arrival_; }

  /// Must be called before each row.
  void on_row() {
    has_new_rows_ = true;
    if (is_arrival_) tick();
  }
  /// Returns the reason for rejecting a row with this time, or nothing if the time is allowed.
  std::optional<std::string> rejection_reason(Nanos time) {
    return time <= latest_allowed_ ? std::nullopt : recheck_with_wall_clock(time);
  }

  /// From now on, ticks do nothing.
  void freeze() { is_frozen_ = true; }
  bool is_frozen() const { return is_frozen_; }
  /// Advances the project's clock as far as is due, and returns the wall time of the next tick. That is soon
  /// if other projects follow this clock, as their windows are unknown here.
  Nanos tick(bool is_followed = false);

 private:
  std::optional<std::string> recheck_with_wall_clock(Nanos time);
  Nanos tick_when_idle(Nanos wall);

  ProjectInstance* instance_;
  bool is_arrival_;
  std::optional<Nanos> idle_;
  Nanos max_ahead_;

  /// A cached bound on times, so that most rows need no reading of the wall clock.
  Nanos latest_allowed_ = kNoTime;
  bool is_frozen_ = false;
  bool has_new_rows_ = false;
  /// The wall clock and the project's clock when the input went idle, and the time to which the project's
  /// clock has been advanced since.
  Nanos silent_since_ = kNoTime;
  Nanos clock_before_silence_ = kNoTime;
  Nanos moved_to_ = kNoTime;
};

}  // namespace weir
