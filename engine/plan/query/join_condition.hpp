#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// Splits an ON condition into equal keys and the inequality of times. Throws for any other part.
AsOfJoin as_of_join(StreamJoin common, const Expr& condition);

/// Splits it into equal keys and the rest.
IntervalJoin interval_join(StreamJoin common, const Expr& condition);

}  // namespace weir::plan
