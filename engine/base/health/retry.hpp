// The one backoff by which everything waits for a peer, and a loop that retries with it.
#pragma once

#include <memory>
#include <stop_token>
#include <type_traits>

#include "base/health/health.hpp"

namespace weir {

/// Pauses that double from 50 ms up to a limit. Each is cut by a random amount of up to a half, so that the
/// clients of a server that has restarted do not all come back at once.
class Backoff {
 public:
  static constexpr Nanos kMaxPause = 5 * kSecond;

  explicit Backoff(Nanos max_pause = kMaxPause) : max_pause_(max_pause) {}

  Nanos next_pause();
  void reset() { pause_ = kMinPause; }

 private:
  static constexpr Nanos kMinPause = 50 * kMillisecond;

  Nanos max_pause_;
  Nanos pause_ = kMinPause;
};

/// Sleeps for `length`, or until a stop is requested.
void pause_for(Nanos length, const std::stop_token& stop);

/// Repeats an operation for as long as it throws Unavailable, and reports the outcomes to a Health. It is for
/// links that a project waits for, so its pauses are short.
class Retrier {
 public:
  /// The operation's exception is rethrown once `timeout` has passed, or after a stop is requested. With a
  /// finite timeout, a lasting fault is rethrown at once.
  Retrier(std::shared_ptr<Health> health, std::stop_token stop, Nanos timeout = kEndOfTime)
      : health_(std::move(health)), stop_(std::move(stop)), timeout_(timeout) {}

  template <class Work>
  auto operator()(const Work& work) const {
    Backoff backoff(kMaxPause);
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
      } catch (const Unavailable& error) {
        if (!back_off(error, start, backoff)) throw;
      }
    }
  }

  Health& health() const { return *health_; }

 private:
  static constexpr Nanos kMaxPause = 500 * kMillisecond;

  void record_success() const;
  /// Waits before the next attempt. Returns false, without waiting, if there is to be none.
  bool back_off(const Unavailable& error, Nanos start, Backoff& backoff) const;

  std::shared_ptr<Health> health_;
  std::stop_token stop_;
  Nanos timeout_;
};

}  // namespace weir
