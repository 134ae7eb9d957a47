// Follows rows through a plan: along its edges, through DELAYs, and from a table's writers to its readers.
#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace weir::plan {

/// The node that emits the row errors of all the nodes before it.
NodeId errors_node(const Plan& plan);

/// For each node, the nodes that get its rows. The two ends of a DELAY count as joined.
std::vector<std::vector<NodeId>> readers_of_nodes(const Plan& plan);

/// Marks the nodes that rows from `first` can reach, and `first` themselves.
std::vector<bool> reached_from(const std::vector<std::vector<NodeId>>& readers, std::vector<NodeId> first);

/// Marks the nodes that emit rows because of these inputs' rows, which may also move the clock.
std::vector<bool> nodes_fed_by(const Plan& plan, const std::vector<InputId>& inputs);

}  // namespace weir::plan
