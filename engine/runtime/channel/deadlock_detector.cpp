#include "runtime/channel/deadlock_detector.hpp"

namespace weir {

void DeadlockDetector::record_wait(const EventCount& waker, EventCount::Ticket ticket,
                                   std::shared_ptr<ChannelBase> channel) {
  const std::scoped_lock lock(mutex_);
  last_waits_[&waker] = {&waker, ticket, std::move(channel)};
  break_cycle_through(waker);
}

void DeadlockDetector::forget(const Waker& waker) {
  const std::scoped_lock lock(mutex_);
  last_waits_.erase(&waker);
}

void DeadlockDetector::break_cycle_through(const Waker& start) {
  ChannelBase* full = nullptr;
  const Waker* waiter = &start;
  for (std::size_t step = 0; step < last_waits_.size(); ++step) {
    const auto found = last_waits_.find(waiter);
    if (found == last_waits_.end()) return;
    const auto& [waker, ticket, channel] = found->second;
    if (waker->was_woken_since(ticket)) return;
    const bool needs_room = &channel->producer() == waiter;
    if (needs_room) full = channel.get();
    waiter = needs_room ? &channel->consumer() : &channel->producer();
    // Bindings are acyclic, so a cycle of waits always includes a full channel.
    if (waiter == &start && full != nullptr) return full->double_capacity();
  }
}

}  // namespace weir
