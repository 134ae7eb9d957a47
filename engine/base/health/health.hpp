// The status of one source, sink, store link or cluster link, which its owner reports and anyone may read.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "base/log.hpp"
#include "base/time/clocks.hpp"
#include "weir/status.hpp"

namespace weir {

/// Whatever has been unable to move rows for this long is unhealthy.
constexpr Nanos kMaxStall = 10 * kSecond;

std::string_view text_of(ConnectorStatus::Kind kind);
std::string_view text_of(ConnectorStatus::State state);

/// Logs each change of state and each new reason once. It starts as Retrying, with nothing logged.
/// Thread-safe.
class Health {
 public:
  using State = ConnectorStatus::State;
  /// Called with each new state and each gap, in order. It must not call the Health.
  using Listener = std::function<void(const ConnectorStatus&)>;

  /// Marks a call to the peer. One that lasts for kMaxStall makes the state Retrying until it returns.
  class Call {
   public:
    explicit Call(Health& health) : health_(health) { health_.call_began_ = coarse_steady_time(); }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { health_.end_call(); }

   private:
    Health& health_;
  };

  /// `status` has the names, and any counts to continue from.
  Health(ConnectorStatus status, Log& log, Listener listener = {});

  /// Says that the peer works. It costs one load if the state is Running already.
  void report_running() {
    if (!is_running_) start_running();
  }
  /// Says that rows have moved. A link that keeps connecting and breaking is unhealthy unless they do.
  void report_progress() { trouble_began_.store(kNoTime, std::memory_order_relaxed); }
  /// Says that an attempt has failed, and will be repeated.
  void report_retry(const Unavailable& error);
  /// Makes the state Failed. The caller logs the reason.
  void report_failure(std::string_view reason);
  /// Makes the state Ended, unless it is Failed.
  void report_end();
  /// Makes the state Ended for good, as the link has been removed, though its driver may not have stopped
  /// yet.
  void retire();
  bool is_retired() const { return is_retired_; }
  /// From now on, gaps are counted by the link that replaces this one.
  void pass_gaps_to(std::weak_ptr<Health> successor);
  /// Counts and logs a loss of rows. `rows` is how many are known to be lost.
  void report_gap(std::uint64_t rows, std::string_view what);
  void count_unmatched(std::uint64_t messages);

  /// Logs a message under this link's name.
  void log(Log::Level level, std::string_view message) const;
  ConnectorStatus status();

 private:
  void start_running();
  void end_call();
  /// Returns whether the state or its reason is new. The mutex must be held.
  bool change(State state, std::string_view reason);

  Log& log_;
  Listener listener_;
  std::string log_prefix_;

  std::atomic<bool> is_running_ = false;
  std::atomic<bool> is_stalled_ = false;
  std::atomic<bool> is_retired_ = false;
  /// Steady times, or kNoTime: when the current Call began, and when rows stopped moving.
  std::atomic<Nanos> call_began_ = kNoTime;
  std::atomic<Nanos> trouble_began_;

  std::mutex mutex_;
  ConnectorStatus status_;
  Nanos state_began_;
  std::weak_ptr<Health> successor_;
};

}  // namespace weir
