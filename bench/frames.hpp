// Measures whether the cost of a sliding aggregate depends on the size of its frame.
#pragma once

#include "market.hpp"

namespace weir::bench {

/// Compares each sliding aggregate over frames of 10,000 rows with the same over frames of 10.
void measure_frames(const Market& market);

}  // namespace weir::bench
