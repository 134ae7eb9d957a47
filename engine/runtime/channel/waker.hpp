#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "base/time/nanos.hpp"

namespace weir {

/// Tells its owner to look for work. Any thread may ring.
class Waker {
 public:
  virtual ~Waker() = default;
  virtual void ring() = 0;
};

/// For a bell that outlives all that may ring it.
inline std::shared_ptr<Waker> unowned(Waker& waker) { return {std::shared_ptr<Waker>(), &waker}; }

/// The bell of a thread. It takes a ticket, looks for work, and with none waits for a later ring.
class EventCount final : public Waker {
 public:
  using Ticket = std::uint32_t;

  /// While the owner is busy, all rings but the first only read.
  void ring() override {
    if ((state_ & kRung) == 0 && (state_.fetch_or(kRung) & kSleeping) != 0) wake();
  }

  bool has_rung_since(Ticket ticket) const { return (state_ & ~kSleeping) != ticket; }

  // For the owner. Both waits also end at that wall time.
  Ticket ticket();
  /// Spins, then yields, then sleeps.
  void wait_past(Ticket ticket, Nanos until = kEndOfTime);
  void spin_past(Ticket ticket, Nanos until) const;

 private:
  static constexpr Ticket kRung = 1;
  static constexpr Ticket kSleeping = 2;
  static constexpr Ticket kFlags = kRung | kSleeping;

  void wake();

  alignas(64) std::atomic<Ticket> state_ = 0;
};

}  // namespace weir
