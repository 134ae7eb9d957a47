#pragma once

#include "plan/plan.hpp"
#include "plan/query/from_columns.hpp"

namespace weir::plan {

/// A table as one module sees it: perhaps fewer columns, in another order, and some of them captured.
struct TableView {
  TableId table;
  Schema schema;
  /// As in an Edge.
  std::vector<std::size_t> picks;

  /// Its columns, in terms of the table's. They are NULL where a LEFT join has no row, if `is_nullable`.
  std::vector<Expr> columns(const Plan& plan, Expression::Kind side, const Location& where,
                            bool is_nullable = false) const;

  /// Given a value for each of its columns, or null for none, gives the same for each of the table's.
  std::vector<Expr> table_values(const Plan& plan, const std::vector<Expr>& values) const;

  /// The rows of CHANGES.
  Edge changes(const Plan& plan) const;
};

}  // namespace weir::plan
