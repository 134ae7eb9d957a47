// Records which streams and tables each stream is computed from, for display.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// Fills each stream's `sources`. It must run before `simplify`, which lets readers bypass a stream.
void record_sources(Plan& plan);

}  // namespace weir::plan
