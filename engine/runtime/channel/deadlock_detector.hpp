#pragma once

#include <map>
#include <mutex>

#include "runtime/channel/channel_base.hpp"

namespace weir {

/// Breaks the circles in which workers wait for each other.
///
/// A merge that waits for a silent branch lets its other channels fill, which may block the very project
/// that the silent branch waits for. Callbacks that push upstream close circles too. Only then does a full
/// channel grow, so a branch that is merely slow costs no memory.
class DeadlockDetector {
 public:
  /// The worker is about to wait for a ring after `ticket`. It needs rows from `channel`, or room in it.
  void note_wait(const EventCount& waker, EventCount::Ticket ticket, std::shared_ptr<ChannelBase> channel);
  /// Before the bell is gone.
  void forget(const Waker& waker);

 private:
  struct Wait {
    const EventCount* waker;
    EventCount::Ticket ticket;
    std::shared_ptr<ChannelBase> channel;
  };

  void break_circle_through(const Waker& start);

  std::mutex mutex_;
  std::map<const Waker*, Wait> last_waits_;
};

}  // namespace weir
