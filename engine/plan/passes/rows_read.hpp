// Finds which rows of a table a one-shot query can depend on, so that only those are copied for it.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// The rows with these `keys`, plus the `first` rows in key order. These may be more than the query needs, as
/// the query still tests its conditions.
struct RowsRead {
  static constexpr std::size_t kAll = SIZE_MAX;

  /// Each key has a value for each of the table's key columns.
  std::vector<std::vector<Value>> keys = {};
  std::size_t first = 0;
};

RowsRead rows_read(const Plan& plan, TableId table, const ConstantEvaluator& evaluator);

}  // namespace weir::plan
