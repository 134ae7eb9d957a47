#pragma once

#include <map>
#include <mutex>

#include "runtime/channel.hpp"

namespace weir {

/// Puts workers to sleep, and breaks the circles in which they wait for each other.
///
/// A merge that waits for a silent branch lets its other channels fill, which may block the very project
/// that the silent branch waits for. Only then does a full channel grow, so a branch that is merely slow
/// costs no memory.
class WaitGraph {
 public:
  /// Sleeps until `bell` has rung since `ticket`. Its worker needs rows from `channel`, or room in it.
  void sleep(const Doorbell& bell, Doorbell::Ticket ticket, Channel& channel);

 private:
  struct Wait {
    const Doorbell* bell;
    Doorbell::Ticket ticket;
    Channel* channel;
  };

  void break_circle_through(const Bell& start);

  std::mutex mutex_;
  std::map<const Bell*, Wait> last_waits_;
};

}  // namespace weir
