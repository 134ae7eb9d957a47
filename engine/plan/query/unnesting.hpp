// Moves the unnest() calls of a select list into an Unnest node.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// If the node's outputs contain unnest(), changes the node to emit the values that they need, and returns an
/// Unnest node that computes the original outputs from those. The new node has no input yet.
std::optional<Node> split_unnest(Node& node, const Location& where);

}  // namespace weir::plan
