#pragma once

#include <set>

#include "plan/plan.hpp"

namespace weir::plan {

/// For each node of `after`, the one of `before` that it is, if neither its statement nor anything upstream
/// of it has changed. Nothing is upstream of a table, which counts as changed if it is among
/// `changed_tables`.
std::vector<std::optional<NodeId>> unchanged_nodes(const Plan& before, const Plan& after,
                                                   const std::set<std::string>& changed_tables);

}  // namespace weir::plan
