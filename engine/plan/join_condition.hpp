#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// Splits an ON condition into equal keys and the inequality of times. Throws for any other part.
AsOfJoin as_of_join(const Expr& condition, bool keeps_unmatched);

}  // namespace weir::plan
