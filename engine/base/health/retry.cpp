#include "base/health/retry.hpp"

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "base/random_id.hpp"

namespace weir {

Nanos Backoff::next_pause() {
  const Nanos pause = std::exchange(pause_, std::min(2 * pause_, max_pause_));
  return pause - static_cast<Nanos>(random_id() % static_cast<std::uint64_t>(pause / 2));
}

void pause_for(Nanos length, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::nanoseconds(length), [] { return false; });
}

void Retrier::record_success() const {
  health_->report_running();
  health_->report_progress();
}

bool Retrier::back_off(const Unavailable& error, Nanos start, Backoff& backoff) const {
  if (stop_.stop_requested() || steady_time() - start >= timeout_ ||
      (error.is_lasting() && timeout_ != kEndOfTime))
    return false;
  health_->report_retry(error);
  pause_for(backoff.next_pause(), stop_);
  return true;
}

}  // namespace weir
