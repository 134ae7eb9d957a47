#include "runtime/admission/max_ahead.hpp"

#include <fmt/core.h>

#include "base/time/clocks.hpp"
#include "formats/value/value_text.hpp"

namespace weir {

const Rejection* MaxAheadCheck::ask_wall_clock(Nanos time) {
  latest_allowed_ = shifted(wall_time(), max_ahead_);
  if (time <= latest_allowed_) return nullptr;
  message_ = fmt::format("its time, {}, is further ahead of the wall clock than max_ahead, which is {}",
                         timestamp_text(time), max_ahead_ == 0 ? "0" : interval_in_words(max_ahead_));
  return &(rejection_ = {RejectCode::Late, message_});
}

}  // namespace weir
