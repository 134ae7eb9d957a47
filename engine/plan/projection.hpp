// Recognizes expressions that only select columns, and so can be folded into an Edge.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// If `value` only selects columns of `input`, or groups them into tuples, returns its picks: for each of its
/// parts, the part of the node `input.from`, or kGrouping.
std::optional<std::vector<std::size_t>> picked_parts(const Expr& value, const Edge& input);

}  // namespace weir::plan
