#pragma once

#include <atomic>
#include <cstdint>

namespace weir {

/// Tells its owner to look for work. Any thread may ring.
class Bell {
 public:
  virtual ~Bell() = default;
  virtual void ring() = 0;
};

/// The bell of a thread. It takes a ticket, looks for work, and with none waits for a later ring.
class Doorbell final : public Bell {
 public:
  using Ticket = std::uint32_t;

  void ring() override {
    ++rings_;
    rings_.notify_one();
  }

  Ticket ticket() const { return rings_; }
  /// The standard library spins, then yields, then sleeps.
  void wait_past(Ticket ticket) const { rings_.wait(ticket); }

 private:
  alignas(64) std::atomic<Ticket> rings_ = 0;
};

}  // namespace weir
