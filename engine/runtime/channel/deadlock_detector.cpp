#include "runtime/channel/deadlock_detector.hpp"

namespace weir {

void WaitGraph::note_wait(const Doorbell& bell, Doorbell::Ticket ticket, std::shared_ptr<Conduit> channel) {
  const std::scoped_lock lock(mutex_);
  last_waits_[&bell] = {&bell, ticket, std::move(channel)};
  break_circle_through(bell);
}

void WaitGraph::forget(const Bell& bell) {
  const std::scoped_lock lock(mutex_);
  last_waits_.erase(&bell);
}

void WaitGraph::break_circle_through(const Bell& start) {
  Conduit* full = nullptr;
  const Bell* waiter = &start;
  for (std::size_t step = 0; step < last_waits_.size(); ++step) {
    const auto found = last_waits_.find(waiter);
    if (found == last_waits_.end()) return;
    const auto& [bell, ticket, channel] = found->second;
    if (bell->has_rung_since(ticket)) return;
    const bool needs_room = &channel->producer() == waiter;
    if (needs_room) full = channel.get();
    waiter = needs_room ? &channel->consumer() : &channel->producer();
    // Bindings form no cycle, so a circle always has a full channel.
    if (waiter == &start && full != nullptr) return full->double_capacity();
  }
}

}  // namespace weir
