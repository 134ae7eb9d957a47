// Lets threads wait for a condition on atomics that other threads change.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace weir {

/// Whoever changes the atomics calls `notify` afterwards, which takes no lock while nobody waits.
class Notifier {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  void notify() {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (waiters_ == 0) return;
    const std::scoped_lock lock(mutex_);
    ++notifications_;
    notified_.notify_all();
  }

  /// Returns whether the condition holds, which is false only at the deadline. No lock is held while the
  /// condition is tested.
  template <class Condition>
  bool wait_until(const Condition& holds, Deadline deadline = Deadline::max()) {
    ++waiters_;
    bool result = false;
    for (std::uint64_t seen = notifications_; !(result = holds()); seen = notifications_) {
      std::unique_lock lock(mutex_);
      if (!notified_.wait_until(lock, deadline, [&] { return notifications_ != seen; }) ||
          std::chrono::steady_clock::now() > deadline)
        break;
    }
    --waiters_;
    return result || holds();
  }

 private:
  std::atomic<int> waiters_ = 0;
  std::atomic<std::uint64_t> notifications_ = 0;
  std::mutex mutex_;
  std::condition_variable notified_;
};

}  // namespace weir
