// The machine's clocks, in nanoseconds.
#pragma once

#include <chrono>
#include <ctime>

#include "base/time/nanos.hpp"

namespace weir {

/// The time since the Unix epoch.
inline Nanos wall_time() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// The time of a clock that never jumps.
inline Nanos steady_time() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

/// Like `steady_time`, but a few milliseconds coarse, and cheap enough to read for each batch.
inline Nanos coarse_steady_time() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return (now.tv_sec * kSecond) + now.tv_nsec;
}

}  // namespace weir
