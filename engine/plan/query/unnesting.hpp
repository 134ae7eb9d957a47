#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// If the node's outputs have an unnest(), makes it emit what they need instead, and gives the Unnest that
/// computes them from that. The new node has no input yet.
std::optional<Node> split_unnest(Node& node, const Location& where);

}  // namespace weir::plan
