#pragma once

#include "market.hpp"

namespace weir::bench {

/// Each sliding aggregate over frames of 10,000 rows, beside frames of 10.
void measure_frames(const Market& market);

}  // namespace weir::bench
