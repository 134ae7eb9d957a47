// The pass that finds the operators whose keys have the same lineage, so that they can share one hash table.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// The kind of expression that reads a node's input with this index.
inline Expression::Kind side_of(std::size_t input) {
  return input == 0 ? Expression::Kind::Input : Expression::Kind::RightInput;
}

/// The keys of each of a node's hash tables that could be shared: one list for each frame of an OVER, and at
/// most one for any other node.
std::vector<std::vector<Expr>> key_sets_of(const Node& node);

/// For each node and each of its `key_sets_of`, a number that is equal for those that should share a table.
///
/// Sharing is right for any keys of the same types. It pays where one row looks up the same key several
/// times, so a lineage follows a column through the operators that can be inlined, and through both sides of
/// an as-of join.
std::vector<std::vector<std::size_t>> find_shared_keys(const Plan& plan);

}  // namespace weir::plan
