// Applies the wall clock to a live project.
#pragma once

#include "runtime/admission/max_ahead.hpp"
#include "runtime/worker/project_instance.hpp"

namespace weir {

/// The wall clock drives the arrival clock, advances an idle event clock, and bounds the watermarks of other
/// daemons by max_ahead.
class LiveClock {
 public:
  explicit LiveClock(ProjectInstance& instance)
      : instance_(&instance),
        is_arrival_(instance.settings().executor.clock == ClockKind::Arrival),
        idle_(instance.settings().idle),
        max_ahead_(instance.settings().max_ahead) {}

  bool is_arrival() const { return is_arrival_; }

  /// Must be called before each batch of rows.
  void on_rows() {
    has_new_rows_ = true;
    if (is_arrival_) tick();
  }
  bool is_too_far_ahead(Nanos time) { return max_ahead_(time) != nullptr; }
  /// Passes a watermark to the project's event clock.
  void observe(Nanos watermark, journal::ClockEvent::Kind kind = journal::ClockEvent::Kind::Observe) {
    if (!is_arrival_) instance_->move_clock({kind, watermark});
  }

  /// From now on, ticks do nothing.
  void freeze() { is_frozen_ = true; }
  bool is_frozen() const { return is_frozen_; }
  /// Advances the project's clock as far as is due, and returns the wall time of the next tick. That is soon
  /// if other projects follow this clock, as their windows are unknown here.
  Nanos tick(bool is_followed = false);

 private:
  Nanos tick_when_idle(Nanos wall);

  ProjectInstance* instance_;
  bool is_arrival_;
  std::optional<Nanos> idle_;
  MaxAheadCheck max_ahead_;
  bool is_frozen_ = false;
  bool has_new_rows_ = false;
  /// The wall clock and the project's clock when the input went idle, and the time to which the project's
  /// clock has been advanced since.
  Nanos silent_since_ = kNoTime;
  Nanos clock_before_silence_ = kNoTime;
  Nanos moved_to_ = kNoTime;
};

}  // namespace weir
