// Splits the ON condition of a join of two streams into join keys and the rest.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// Splits an ON condition into equalities of keys and an inequality of times. Throws for any other conjunct.
AsOfJoin as_of_join(StreamJoin common, const Expr& condition);

/// Splits an ON condition into equalities of keys and a residual condition.
IntervalJoin interval_join(StreamJoin common, const Expr& condition);

}  // namespace weir::plan
