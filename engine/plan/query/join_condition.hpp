// Splits the ON condition of a join of two streams into join keys and the rest.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// Splits an ON condition into equalities of keys, an inequality of times, and further conditions.
AsOfJoin as_of_join(StreamJoin common, const Expr& condition, const ConstantEvaluator& evaluator);

/// Splits an ON condition into equalities of keys and a residual condition.
IntervalJoin interval_join(StreamJoin common, const Expr& condition);

}  // namespace weir::plan
