// Retries NATS operations with backoff.
#pragma once

#include <stop_token>

#include "base/log.hpp"
#include "connectors/nats/connection.hpp"

namespace weir::nats {

/// The time of a monotonic clock.
Nanos steady_time();
/// Sleeps for `length`, or until a stop is requested.
void pause_for(Nanos length, const std::stop_token& stop);

/// Repeats an operation for as long as it throws a NatsError. Logs each new cause, and the recovery.
class Retrier {
 public:
  /// An operation's NatsError is rethrown once `timeout` has passed, or after a stop is requested. With a
  /// finite timeout, kAccessDenied is rethrown at once.
  Retrier(std::string log_prefix, Log& log, std::stop_token stop, Nanos timeout = kEndOfTime)
      : log_prefix_(std::move(log_prefix)), log_(log), stop_(std::move(stop)), timeout_(timeout) {}

  template <class Work>
  auto operator()(const Work& work) {
    for (const Nanos start = steady_time();;) {
      try {
        if constexpr (std::is_void_v<decltype(work())>) {
          work();
          return record_success();
        } else {
          auto result = work();
          record_success();
          return result;
        }
      } catch (const NatsError& error) {
        if (!back_off(error, start)) throw;
      }
    }
  }

  /// Why the operation is failing now, or empty if it is not. Thread-safe.
  std::string current_error() const;

 private:
  void record_success();
  /// Waits before the next attempt. Returns false, without waiting, if there is to be none.
  bool back_off(const NatsError& error, Nanos start);

  std::string log_prefix_;
  Log& log_;
  std::stop_token stop_;
  Nanos timeout_;
  mutable std::mutex mutex_;
  std::string current_error_;
};

}  // namespace weir::nats
