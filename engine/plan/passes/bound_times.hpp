// Checks a project's buckets and cross-sections against the rows that other projects publish to it.
#pragma once

#include "base/diagnostics.hpp"
#include "plan/passes/time_bounds.hpp"

namespace weir::plan {

/// A plan takes an input's TIME column for the time of its rows, but a published row keeps the time that it
/// had. This reports each statement that would therefore close too early. `bounds` has traced the plan from
/// the bounds that those columns have in their publishers.
void refuse_early_completions(const Plan& plan, const TimeBounds& bounds, Diagnostics& diagnostics);

}  // namespace weir::plan
