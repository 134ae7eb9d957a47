// Makes a table join see the writes that its earlier rows caused. The nodes between the join and those writes
// run early, after each of its rows; all other nodes keep their turn.
#pragma once

#include "base/diagnostics.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

/// Sets `path_to_writes` and `lockstep_joins` of each TableJoin whose table is written downstream of it. The
/// plan must be in run order.
void find_paths_to_writes(Plan& plan, Diagnostics& diagnostics);

}  // namespace weir::plan
