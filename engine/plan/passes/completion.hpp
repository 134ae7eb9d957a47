// Decides which statements wait until their rows are complete: a GROUP BY on a key that derives from time, a
// cross-section, and ORDER BY on a stream. That depends on where their columns come from, so it is known only
// when the whole graph is.
#pragma once

#include "base/diagnostics.hpp"
#include "plan/passes/time_bounds.hpp"

namespace weir::plan {

/// `bounds` is of the same plan, and has traced nothing yet.
void find_completions(Plan& plan, TimeBounds bounds, Diagnostics& diagnostics);

/// Merges the frames of each Over that can share their state. Until then, each way of writing a window has a
/// frame of its own.
void merge_frames(Plan& plan);

/// If the node emits rows only at the end of input, returns the place of the clause that is the cause.
std::optional<Location> waits_for_end_of_input(const Node& node);

}  // namespace weir::plan
