#pragma once

#include <algorithm>
#include <utility>

#include "base/time/nanos.hpp"
#include "plan/plan.hpp"

namespace weir {

/// Stops a project whose DELAYs multiply their rows, as feedback that doubles does.
///
/// It counts the rows that enter a DELAY at a time at which rows have left one, less all that leave. So rows
/// that only come from inputs, or that go round one for one, may be any number. A project's DELAYs share one.
class DelayGrowth {
 public:
  /// Throws an Error past the limit, which ends the project.
  /// `is_fed_back` says that a DELAY of zero has released rows during this input.
  void enter(Nanos now, bool is_fed_back, std::size_t bytes, const plan::Node& delay) {
    if (is_fed_back || now == last_timed_release_) grow(bytes, delay);
  }
  void leave(Nanos now, bool is_timed, std::size_t bytes) {
    // More inputs may have the time at which a DELAY of zero has released rows, but not that of a timer.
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
