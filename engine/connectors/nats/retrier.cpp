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

std::string Retrier::fault() const {
  const std::scoped_lock lock(mutex_);
  return fault_;
}

void Retrier::note_success() {
  if (fault_.empty()) return;
  log_.info(fmt::format("{}: NATS answers again", subject_));
  const std::scoped_lock lock(mutex_);
  fault_.clear();
}

bool Retrier::outlasts(const NatsError& error, Nanos start) {
  constexpr Nanos kMinBackoff = 50 * kMillisecond;
  constexpr Nanos kMaxBackoff = 500 * kMillisecond;
  const Nanos waited = steady_time() - start;
  if (stop_.stop_requested() || waited >= patience_ ||
      (error.code == NatsError::kNotLetIn && patience_ != kEndOfTime))
    return false;
  if (fault_ != error.what()) {
    log_.warning(fmt::format("{}: {}; trying again", subject_, error.what()));
    const std::scoped_lock lock(mutex_);
    fault_ = error.what();
  }
  pause_for(std::clamp(waited / 10, kMinBackoff, kMaxBackoff), stop_);
  return true;
}

}  // namespace weir::nats
