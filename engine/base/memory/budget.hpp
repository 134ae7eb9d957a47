// Cancellation and memory limits for work that runs on behalf of a client.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include <weir/error.hpp>

namespace weir {

/// Thrown when a Budget is spent. Whatever the work was changing may be half done, and must be discarded.
class Interrupted : public Error {
 public:
  using Error::Error;
};

/// The cancellation flag and the memory limit of one client's work, such as an ad-hoc query. A budget is
/// spent once it is cancelled or its limit is exceeded.
///
/// A thread works under a budget while a Scope lives, and loops that may run long call `check`. A project's
/// own threads have no budget. Only one thread at a time may work under a budget, but any may cancel it.
class Budget {
 public:
  class Scope {
   public:
    explicit Scope(Budget& budget) : outer_(std::exchange(thread_budget, &budget)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { thread_budget = outer_; }

   private:
    Budget* outer_;
  };

  /// The calling thread's budget, or null.
  static Budget* current() { return thread_budget; }
  /// Throws Interrupted if the calling thread's budget is spent.
  static void check() {
    if (thread_budget != nullptr) [[unlikely]]
      thread_budget->throw_if_spent();
  }
  /// Whether the calling thread works under a memory limit.
  static bool is_limited() { return thread_budget != nullptr && thread_budget->limit_ != kUnlimited; }
  /// Whether the calling thread may allocate `bytes` more. If not, its budget becomes spent.
  static bool can_allocate(std::size_t bytes) {
    return thread_budget == nullptr || thread_budget->has_room_for(bytes);
  }
  /// Throws Interrupted unless `can_allocate(bytes)`.
  static void require(std::size_t bytes) {
    if (!can_allocate(bytes)) [[unlikely]]
      check();
  }

  /// Spends the budget. If it is spent already, the earlier reason is kept.
  void cancel(std::string reason);
  bool is_spent() const { return is_spent_.load(std::memory_order_relaxed); }
  /// Why the budget is spent, if it is.
  std::optional<std::string> reason() const;

  /// `refusal` becomes the budget's reason once more than `bytes` are in use.
  void limit_memory(std::size_t bytes, std::string refusal);
  std::int64_t bytes_in_use() const { return used_; }
  /// The program's allocator reports each block here, with a negative size when it is freed.
  void count(std::int64_t bytes) noexcept {
    used_ += bytes;
    if (used_ > limit_) is_spent_ = true;
  }

  /// How many kernel calls the thread is inside. While it is above 0, allocation must not throw Interrupted,
  /// because no exception can pass through generated code.
  int kernel_depth = 0;

 private:
  static constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

  bool has_room_for(std::size_t bytes);
  void throw_if_spent() const;

  static inline thread_local Budget* thread_budget = nullptr;

  std::atomic<bool> is_spent_ = false;
  std::int64_t used_ = 0;
  std::int64_t limit_ = kUnlimited;
  mutable std::mutex mutex_;
  /// Why the budget is spent. Until it is cancelled, this holds the message for exceeding the memory limit.
  std::string reason_;
};

}  // namespace weir
