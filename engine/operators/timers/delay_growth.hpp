// Stops a project whose DELAYs multiply their rows, as feedback that doubles them does.
#pragma once

#include <algorithm>
#include <utility>

#include "base/time/nanos.hpp"
#include "plan/plan.hpp"

namespace weir {

/// All the DELAYs of a project share one of these.
///
/// It counts the rows that enter a DELAY at a time at which rows have left one, minus all the rows that
/// leave. So there is no limit on rows that only come from inputs, or that are fed back one for one.
class DelayGrowth {
 public:
  /// Counts a row that enters a DELAY, if it may have been fed back. Throws an Error past the limit, which
  /// ends the project. `is_fed_back` says that a DELAY of zero has released rows during this input step.
  void enter(Nanos now, bool is_fed_back, std::size_t bytes, const plan::Node& delay) {
    if (is_fed_back || now == last_timed_release_) grow(bytes, delay);
  }
  void leave(Nanos now, bool is_timed, std::size_t bytes) {
    // Later input steps may have the same time as a release by a DELAY of zero, but never the time of a
    // timer.
    if (is_timed) last_timed_release_ = now;
    // Rows that have left make room only for rows that enter at the same time.
    if (std::exchange(last_release_, now) != now) {
      rows_ = std::max<std::int64_t>(rows_, 0);
      bytes_ = std::max<std::int64_t>(bytes_, 0);
    }
    --rows_;
    bytes_ -= static_cast<std::int64_t>(bytes);
  }

 private:
  void grow(std::size_t bytes, const plan::Node& delay);

  Nanos last_release_ = kEndOfTime;
  Nanos last_timed_release_ = kEndOfTime;
  std::int64_t rows_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace weir
