// Lets the state that release 0.3.0 saved be restored where a statement has since changed: in a standard
// module, or by waiting for complete results where it gave running ones.
#pragma once

#include <map>

#include "operators/core/scheduler.hpp"
#include "operators/core/state_io.hpp"
#include "plan/plan.hpp"

namespace weir {

/// Makes such tables of `saved` into those that their `owners` have in `wanted`.
void adopt_earlier_state(SavedState& saved, const SavedState& wanted, const plan::Plan& plan,
                         const std::map<Rank, StateOwner>& owners);

}  // namespace weir
