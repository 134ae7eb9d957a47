// What a TEST expects, beside what it got.
#pragma once

#include "schema/schema.hpp"

namespace weir::tools {

using ValueRows = std::vector<std::vector<Value>>;

/// Doubles may differ by one part in 10^12, and NaN equals NaN.
bool are_alike(const Schema& columns, const ValueRows& expected, const ValueRows& actual);

/// A table, in which rows that differ are marked.
std::string side_by_side(const Schema& columns, const ValueRows& expected, const ValueRows& actual);

}  // namespace weir::tools
