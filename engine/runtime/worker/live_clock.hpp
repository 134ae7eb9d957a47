#pragma once

#include "runtime/worker/project_instance.hpp"

namespace weir {

/// Why a row of that time is rejected.
std::string too_far_ahead(Nanos time, Nanos max_ahead);

/// What the wall clock does to a live project: it is the arrival clock, it moves an idle event clock on, and
/// it bounds the times of rows.
class LiveClock {
 public:
  explicit LiveClock(ProjectInstance& instance)
      : instance_(&instance),
        is_arrival_(instance.settings().executor.clock == ClockKind::Arrival),
        idle_(instance.settings().idle),
        max_ahead_(instance.settings().max_ahead) {}

  bool is_arrival() const { return is_arrival_; }

  /// Before each row.
  void hear() {
    has_heard_ = true;
    if (is_arrival_) tick();
  }
  /// Why a row of that time is rejected, if it is.
  std::optional<std::string> fault_of(Nanos time) {
    return time <= latest_allowed_ ? std::nullopt : fault_of_later(time);
  }

  /// From now on, ticks do nothing.
  void freeze() { is_frozen_ = true; }
  bool is_frozen() const { return is_frozen_; }
  /// Moves the project's clock as far as it is due. Gives the wall time by which to tick again, which is
  /// soon if other projects follow this clock, as nothing is known here of their windows.
  Nanos tick(bool is_followed = false);

 private:
  std::optional<std::string> fault_of_later(Nanos time);
  Nanos tick_when_idle(Nanos wall);

  ProjectInstance* instance_;
  bool is_arrival_;
  std::optional<Nanos> idle_;
  Nanos max_ahead_;

  Nanos latest_allowed_ = kNoTime;
  bool is_frozen_ = false;
  bool has_heard_ = false;
  /// The wall clock and the project's as the silence began, and where that has moved the project's to.
  Nanos silent_since_ = kNoTime;
  Nanos clock_before_silence_ = kNoTime;
  Nanos moved_to_ = kNoTime;
};

}  // namespace weir
