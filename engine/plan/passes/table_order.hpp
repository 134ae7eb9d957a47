#pragma once

#include "base/diagnostics.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

/// Gives each join whose table is written downstream of it the way to those writes. The plan must be in run
/// order.
void find_ways_to_writes(Plan& plan, Diagnostics& diagnostics);

}  // namespace weir::plan
