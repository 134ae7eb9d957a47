// The wall clock, in nanoseconds since the Unix epoch.
#pragma once

#include <chrono>

#include "base/time/nanos.hpp"

namespace weir {

inline Nanos wall_time() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace weir
