// Chooses how a join or an UPDATE finds rows in a table: by key, by index or by a full scan.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// Plans how to find the rows that meet `condition`, in which RightInput is the table's row. Adds an index to
/// the table if its key cannot serve the equalities. A null condition matches every row.
TableLookup plan_lookup(Plan& plan, TableId table, const Expr& condition);

}  // namespace weir::plan
