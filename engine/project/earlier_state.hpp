// Lets the state that release 0.3.0 saved for a standard module be restored, although the module has changed.
#pragma once

#include <map>

#include "operators/core/scheduler.hpp"
#include "operators/core/state_io.hpp"
#include "plan/plan.hpp"

namespace weir {

/// Gives such tables of `saved` the fingerprints of their `owners`, and removes those that `wanted` has no
/// use for.
void adopt_earlier_module_state(SavedState& saved, const SavedState& wanted, const plan::Plan& plan,
                                const std::map<Rank, StateOwner>& owners);

}  // namespace weir
