// Compares the rows that a TEST expects with the rows that it got.
#pragma once

#include "schema/schema.hpp"

namespace weir::tools {

using ValueRows = std::vector<std::vector<Value>>;

/// Returns whether the rows are equal and in the same order. Doubles may differ by one part in 10^12, and NaN
/// equals NaN.
bool are_alike(const Schema& columns, const ValueRows& expected, const ValueRows& actual);

/// Returns a text table of both lists, in which the rows that differ are marked. The lists must differ.
std::string side_by_side(const Schema& columns, const ValueRows& expected, const ValueRows& actual);

}  // namespace weir::tools
