// The check that keeps a row from running further ahead of the wall clock than max_ahead.
#pragma once

#include <string>

#include "base/time/nanos.hpp"
#include "schema/rejection.hpp"

namespace weir {

/// One wrong time would otherwise move the project's clock, close every window and make all later rows late.
class MaxAheadCheck {
 public:
  explicit MaxAheadCheck(Nanos max_ahead) : max_ahead_(max_ahead) {}

  /// Returns why a row with this time is rejected, or null. The result is valid until the next call.
  const Rejection* operator()(Nanos time) { return time <= latest_allowed_ ? nullptr : ask_wall_clock(time); }

 private:
  const Rejection* ask_wall_clock(Nanos time);

  Nanos max_ahead_;
  /// A cached bound on times, so that most rows need no reading of the wall clock.
  Nanos latest_allowed_ = kNoTime;
  std::string message_;
  Rejection rejection_{};
};

}  // namespace weir
