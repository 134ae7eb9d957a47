// The C++ types of SQL's intervals and timestamps.
#pragma once

#include <chrono>

namespace weir {

/// SQL's `interval`.
using Interval = std::chrono::nanoseconds;

/// SQL's `timestamp`: nanoseconds since 1970, UTC.
using Timestamp = std::chrono::sys_time<Interval>;

}  // namespace weir
