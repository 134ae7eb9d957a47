#include "server/subscribers/rate_limiter.hpp"

#include <algorithm>
#include <utility>

#include "base/time/clocks.hpp"

namespace weir::server {

std::vector<Batch::Entry> RateLimiter::choose(std::span<const Batch::Entry> rows) {
  const Nanos now = wall_time();
  const Nanos passed = std::max<Nanos>(now - std::exchange(latest_, now), 0);
  allowance_ = std::clamp(allowance_ + rate_ * static_cast<double>(passed) / kSecond, 0.0, rate_);
  const auto count = static_cast<std::size_t>(std::min(allowance_, static_cast<double>(rows.size())));
  allowance_ -= static_cast<double>(count);
  skipped_ += rows.size() - count;
  std::vector<Batch::Entry> chosen;
  for (std::size_t i = 1; i <= count; ++i) chosen.push_back(rows[i * rows.size() / count - 1]);
  return chosen;
}

void RateLimiter::choose_last() {
  --allowance_;
  --skipped_;
}

std::uint64_t RateLimiter::take_skipped() { return std::exchange(skipped_, 0); }

}  // namespace weir::server
