#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// Changes with anything that gives the node's state its meaning or its shape.
std::uint64_t fingerprint_of(const Node& node);
std::uint64_t fingerprint_of(const Schema& schema);

}  // namespace weir::plan
