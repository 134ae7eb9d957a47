// Works out how much input a statement must see again to have the state that it would have had all along.
#pragma once

#include <set>
#include <vector>

#include "plan/plan.hpp"

namespace weir::plan {

/// A run starts in the middle of its input, with the nodes in `start_empty` lacking their state. Returns how
/// far its clock must then move until all the `wanted` nodes are as in a run of the whole input: kNoTime if
/// they are so at once, and kEndOfTime if they may never be. The ids of the streams in `kept_ids` go on
/// whatever else is lacking.
Nanos history_needed(const Plan& plan, const std::vector<NodeId>& start_empty,
                     const std::set<std::string>& kept_ids, const std::vector<NodeId>& wanted);

}  // namespace weir::plan
