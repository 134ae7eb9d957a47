// Compares two versions of a plan, to find the nodes that an edit has left unchanged.
#pragma once

#include <set>

#include "plan/plan.hpp"

namespace weir::plan {

/// For each node of `after`, returns the matching node of `before`, if neither its statement nor anything
/// upstream of it has changed. Changes do not propagate through a table: it counts as changed only if it is
/// in `changed_tables`.
std::vector<std::optional<NodeId>> unchanged_nodes(const Plan& before, const Plan& after,
                                                   const std::set<std::string>& changed_tables);

}  // namespace weir::plan
