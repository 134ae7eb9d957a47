// Folds projections into edges and removes unused nodes, so that modules and bindings cost nothing at run
// time.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// Removes the work that changes no value. A node that only picks columns (as most bindings do) becomes
/// part of its readers' edges. The plan must be in run order, and stays so.
void simplify(Plan& plan);

}  // namespace weir::plan
