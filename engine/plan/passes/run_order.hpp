// Sorts a plan's nodes topologically, into the order in which they run.
#pragma once

#include "base/diagnostics.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

/// Sorts the nodes: statements in dependency order, ties in source order, and readers of ERRORS after
/// everything else. A cycle is an error.
void put_in_run_order(Plan& plan, Diagnostics& diagnostics);

/// Keeps the nodes that `order` lists, in that order.
void renumber_nodes(Plan& plan, const std::vector<NodeId>& order);

}  // namespace weir::plan
