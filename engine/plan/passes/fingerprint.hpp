// Hashes of nodes and schemas, which tell whether saved state still fits a plan. They are stored with that
// state, so their values must stay stable.
#pragma once

#include <span>

#include "plan/plan.hpp"

namespace weir::plan {

/// The fingerprint changes with anything that affects the meaning or the layout of the node's state.
std::uint64_t fingerprint_of(const Node& node);
std::uint64_t fingerprint_of(const Schema& schema);
/// Mixes in the expressions of `Stream::computed`. With none, the fingerprint stays as it is.
std::uint64_t with_computed(std::uint64_t fingerprint, std::span<const Expr> computed);

}  // namespace weir::plan
