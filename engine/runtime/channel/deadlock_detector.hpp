// Finds and breaks deadlocks between workers that wait on bounded channels.
#pragma once

#include <map>
#include <mutex>

#include "runtime/channel/channel_base.hpp"

namespace weir {

/// Looks for cycles in the graph of waiting workers, and doubles the capacity of a full channel in each.
///
/// A merge that waits for a silent branch lets its other channels fill, which may block the very project that
/// the silent branch waits for. Callbacks that push upstream close cycles too. A channel grows only in a
/// cycle, so a branch that is merely slow costs no memory.
class DeadlockDetector {
 public:
  /// Records that a worker is about to wait for a wake-up after `ticket`. It needs rows from `channel`, or
  /// room in it.
  void record_wait(const EventCount& waker, EventCount::Ticket ticket, std::shared_ptr<ChannelBase> channel);
  /// Must be called before `waker` is destroyed.
  void forget(const Waker& waker);

 private:
  struct Wait {
    const EventCount* waker;
    EventCount::Ticket ticket;
    std::shared_ptr<ChannelBase> channel;
  };

  void break_cycle_through(const Waker& start);

  std::mutex mutex_;
  std::map<const Waker*, Wait> last_waits_;
};

}  // namespace weir
