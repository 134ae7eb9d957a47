#include "connectors/nats/retrier.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>

#include <fmt/core.h>

namespace weir::nats {

Nanos steady_time() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

void pause_for(Nanos length, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::nanoseconds(length), [] { return false; });
}

std::string Retrier::current_error() const {
  const std::scoped_lock lock(mutex_);
  return current_error_;
}

void Retrier::record_success() {
  if (current_error_.empty()) return;
  log_.info(fmt::format("{}: NATS answers again", log_prefix_));
  const std::scoped_lock lock(mutex_);
  current_error_.clear();
}

bool Retrier::back_off(const NatsError& error, Nanos start) {
  constexpr Nanos kMinBackoff = 50 * kMillisecond;
  constexpr Nanos kMaxBackoff = 500 * kMillisecond;
  const Nanos waited = steady_time() - start;
  if (stop_.stop_requested() || waited >= timeout_ ||
      (error.code == NatsError::kAccessDenied && timeout_ != kEndOfTime))
    return false;
  if (current_error_ != error.what()) {
    log_.warning(fmt::format("{}: {}; trying again", log_prefix_, error.what()));
    const std::scoped_lock lock(mutex_);
    current_error_ = error.what();
  }
  pause_for(std::clamp(waited / 10, kMinBackoff, kMaxBackoff), stop_);
  return true;
}

}  // namespace weir::nats
