// Reports how far a long replay has got.
#pragma once

#include <functional>

#include "base/time/clocks.hpp"
#include "journal/folder.hpp"

namespace weir {

/// Is called often during a long replay, with the share of it that is done. It may throw, to end the replay.
using ReplayWatch = std::function<void(double share)>;

/// Follows a replay from the start of a segment to the present end of the journal.
class ReplayProgress {
 public:
  ReplayProgress(const journal::Folder& folder, std::uint64_t first_segment, ReplayWatch watch)
      : folder_(folder), first_segment_(first_segment), watch_(std::move(watch)) {}

  const journal::Position& end() const { return end_; }

  void report(const journal::Position& position) {
    constexpr Nanos kPeriod = 50 * kMillisecond;
    if (!watch_ || coarse_steady_time() < next_report_) return;
    watch_(bytes_before(std::min(position, end_)) / bytes_before(end_));
    next_report_ = coarse_steady_time() + kPeriod;
  }

 private:
  double bytes_before(const journal::Position& position) const {
    return static_cast<double>(folder_.bytes_between(first_segment_, position));
  }

  const journal::Folder& folder_;
  std::uint64_t first_segment_;
  ReplayWatch watch_;
  journal::Position end_ = folder_.end();
  Nanos next_report_ = 0;
};

}  // namespace weir
