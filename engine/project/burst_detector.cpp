#include "project/burst_detector.hpp"

#include <algorithm>
#include <utility>

#include "base/int128.hpp"

namespace weir {

void BurstDetector::observe(Nanos now, const Usage& usage) {
  const auto fills_enough = [&](std::size_t bytes) { return usage.held <= 4 * bytes + kSlackBytes; };
  peak_ = std::max(peak_, usage.peak);
  if (!rose_at_ && 2 * usage.peak > last_peak_ && fills_enough(usage.peak)) rose_at_ = now;
  if (fills_enough(usage.in_use)) return due_.reset();
  if (due_ && !rose_at_) return;
  due_ = shifted(now, time_to_keep(now));
  fell_at_ = now;
  last_peak_ = std::exchange(peak_, 0);
  rose_at_.reset();
}

Nanos BurstDetector::time_to_keep(Nanos now) const {
  if (!rose_at_ || fell_at_ == kNoTime) return 0;
  const Int128 low = Int128{*rose_at_} - fell_at_;
  const Int128 high = Int128{now} - *rose_at_;
  if (low > std::max<Int128>(3 * high, kSecond)) return 0;
  return static_cast<Nanos>(std::min<Int128>(low + std::max(low, high) / 2, kEndOfTime));
}

}  // namespace weir
