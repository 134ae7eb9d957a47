// Feeds a project's CONNECTIONS stream from the health of its sources, sinks and stores.
#pragma once

#include "runtime/worker/ingress.hpp"

namespace weir {

/// The rows are journalled like any input, so a replay sees the same outages.
class ConnectionReports {
 public:
  ConnectionReports(HealthBoard& board, ProjectInstance& instance, LiveClock& clock)
      : board_(board), instance_(instance), clock_(clock) {}

  /// Runs a row for each change since the last call, and for new code one for each link. Returns the wall
  /// time at which to call it again, as a stall is found only by looking.
  Nanos run() { return instance_.executor().plan().connections || ingress_ ? run_changes() : kEndOfTime; }

 private:
  Nanos run_changes();

  HealthBoard& board_;
  ProjectInstance& instance_;
  LiveClock& clock_;
  /// Set while the code reads CONNECTIONS.
  std::optional<Ingress> ingress_;
  std::shared_ptr<const plan::Plan> plan_;
  RowLayout layout_;
  Nanos next_look_ = kNoTime;
};

}  // namespace weir
