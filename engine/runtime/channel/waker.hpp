// How one thread tells another that there may be work for it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "base/time/nanos.hpp"

namespace weir {

/// Tells its owner to look for work. Any thread may call `wake`.
class Waker {
 public:
  virtual ~Waker() = default;
  virtual void wake() = 0;
};

/// Returns a non-owning pointer, for a waker that outlives all its callers.
inline std::shared_ptr<Waker> unowned(Waker& waker) { return {std::shared_ptr<Waker>(), &waker}; }

/// The waker of a thread. The thread takes a ticket, looks for work and, if there is none, waits for a
/// wake-up later than the ticket. So no wake-up is lost.
class EventCount final : public Waker {
 public:
  using Ticket = std::uint32_t;

  /// While the owner is busy, every call but the first only reads the state.
  void wake() override {
    if ((state_ & kWoken) == 0 && (state_.fetch_or(kWoken) & kSleeping) != 0) futex_wake();
  }

  bool was_woken_since(Ticket ticket) const { return (state_ & ~kSleeping) != ticket; }

  // For the owner. Both waits also end at the wall time `until`.
  Ticket ticket();
  /// Spins, then yields, then sleeps.
  void wait_past(Ticket ticket, Nanos until = kEndOfTime);
  void spin_past(Ticket ticket, Nanos until) const;

 private:
  static constexpr Ticket kWoken = 1;
  static constexpr Ticket kSleeping = 2;
  static constexpr Ticket kFlags = kWoken | kSleeping;

  void futex_wake();

  /// The two flags, and above them the number of the current ticket.
  alignas(64) std::atomic<Ticket> state_ = 0;
};

}  // namespace weir
