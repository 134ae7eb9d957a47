// Which rows of a table a one-shot query can depend on, so that only those are copied for it.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// The rows with these keys, and the first rows in key order. It may have more rows than the query needs, as
/// the query still tests its conditions.
struct RowsRead {
  static constexpr std::size_t kAll = SIZE_MAX;

  /// Each has a value for each of the key's columns.
  std::vector<std::vector<Value>> keys = {};
  std::size_t first = 0;
};

RowsRead rows_read(const Plan& plan, TableId table, const ConstantEvaluator& evaluator);

}  // namespace weir::plan
