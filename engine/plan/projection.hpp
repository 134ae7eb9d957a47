#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// If the expression only picks from the columns of `input`, or groups what it picks into a tuple: for each
/// of its own parts, that of the node which `input` comes from, or kGrouping.
std::optional<std::vector<std::size_t>> picked_parts(const Expr& value, const Edge& input);

}  // namespace weir::plan
