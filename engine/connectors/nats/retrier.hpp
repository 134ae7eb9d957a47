#pragma once

#include <stop_token>

#include "base/log.hpp"
#include "connectors/nats/connection.hpp"

namespace weir::nats {

/// Of a clock that nobody sets.
Nanos steady_time();
/// Ends early at a stop.
void pause_for(Nanos length, const std::stop_token& stop);

/// Does work again for as long as NATS fails it. It logs each new cause, and the recovery.
class Retrier {
 public:
  /// Throws the Fault once that much time has passed, or after a stop.
  Retrier(std::string log_prefix, Log& log, std::stop_token stop, Nanos timeout = kEndOfTime)
      : subject_(std::move(log_prefix)), log_(log), stop_(std::move(stop)), patience_(timeout) {}

  template <class Work>
  auto operator()(const Work& work) {
    for (const Nanos start = steady_time();;) {
      try {
        if constexpr (std::is_void_v<decltype(work())>) {
          work();
          return note_success();
        } else {
          auto result = work();
          note_success();
          return result;
        }
      } catch (const NatsError& error) {
        if (!outlasts(error, start)) throw;
      }
    }
  }

  /// Any thread may ask why the work fails now. Empty if it does not.
  std::string fault() const;

 private:
  void note_success();
  /// Waits before the next try, if there is to be one.
  bool outlasts(const NatsError& error, Nanos start);

  std::string subject_;
  Log& log_;
  std::stop_token stop_;
  Nanos patience_;
  mutable std::mutex mutex_;
  std::string fault_;
};

}  // namespace weir::nats
