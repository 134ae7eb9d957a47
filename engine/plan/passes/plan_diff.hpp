// Compares two versions of a plan, to find the nodes that an edit has left unchanged.
#pragma once

#include <set>

#include "plan/plan.hpp"

namespace weir::plan {

/// For each node of a new plan, the node of the old one whose state it can take, if any.
using MatchedNodes = std::vector<std::optional<NodeId>>;

/// The replay of a deploy must keep the state that the deploy itself kept. Release 0.3.0 overlooked the
/// fractions of quantiles, and the readers of ERRORS.
enum class DiffRule { Release030, Current };

/// Matches a node if neither its statement nor anything upstream of it has changed. Changes do not propagate
/// through a table: it counts as changed only if it is in `changed_tables`.
MatchedNodes unchanged_nodes(const Plan& before, const Plan& after,
                             const std::set<std::string>& changed_tables, DiffRule rule = DiffRule::Current);

/// Also looks past columns that are added at the end, and past a change to a statement that calls next_id():
/// what comes after that is about rows that really had those ids. A node that gets ids is matched whatever
/// has changed upstream.
MatchedNodes equivalent_nodes(const Plan& before, const Plan& after,
                              const std::set<std::string>& changed_tables);

}  // namespace weir::plan
