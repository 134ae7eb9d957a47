#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// How to find the rows that meet a condition, in which RightInput is the table. Adds an index to the table
/// if its key will not do. With no condition, every row does.
TableLookup plan_lookup(Plan& plan, TableId table, const Expr& condition);

}  // namespace weir::plan
