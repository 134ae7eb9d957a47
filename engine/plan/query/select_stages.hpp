// Splits a bound SELECT into the chain of nodes that computes it.
#pragma once

#include "plan/query/select_binder.hpp"

namespace weir::plan {

/// Returns the nodes for a SELECT's work after its FROM: a Group, an Over, both in that order, or a plain
/// Select; and then one for DISTINCT and a TopN, if any. The nodes have no inputs yet.
std::vector<Node> select_stages(BoundSelect select, const Location& where);

}  // namespace weir::plan
