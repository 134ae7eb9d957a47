// Finds the nodes whose rows are late when the input row that caused them is.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// Returns, for each node, whether its rows keep the own time of a late input row. The rows of the others
/// have the clock's time: a total that a late row has changed, for instance, is the total as of now.
std::vector<bool> nodes_with_late_rows(const Plan& plan);

}  // namespace weir::plan
