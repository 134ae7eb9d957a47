// Finds the nodes that get the values of next_id(), and so may hold them.
#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace weir::plan {

/// Marks each node that has a column among its inputs which another statement has computed from next_id().
std::vector<bool> nodes_that_get_ids(const Plan& plan);

}  // namespace weir::plan
