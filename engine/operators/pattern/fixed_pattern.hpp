// A faster MATCH_RECOGNIZE operator, for patterns that are a fixed sequence of variables.
#pragma once

#include "operators/core/operator.hpp"

namespace weir {

/// Creates the fast operator for a simple pattern. Returns null unless the pattern is a plain sequence of
/// variables, like `A B{3} C`, that reads single rows, none of them later than the current one; publishes one
/// row for a match; has no timers; and has conditions that cannot fail.
std::unique_ptr<Operator> make_fixed_pattern(const OperatorSetup& setup);

}  // namespace weir
