// Maps between a table's real columns and the columns that one module sees.
#pragma once

#include "plan/plan.hpp"
#include "plan/query/from_columns.hpp"

namespace weir::plan {

/// A table as one module sees it: perhaps fewer columns, in another order, and some of them captured.
struct TableView {
  TableId table;
  Schema schema;
  /// For each part of `schema`, the table's part, as in an Edge.
  std::vector<std::size_t> picks;

  /// Returns the view's columns as expressions over the table's. `is_nullable` is for a LEFT join, in which
  /// they are NULL when no row matches.
  std::vector<Expr> columns(const Plan& plan, Expression::Kind side, const Location& where,
                            bool is_nullable = false) const;

  /// Maps a value for each of the view's columns to a value for each of the table's. In both lists, null
  /// means that the column has no value.
  std::vector<Expr> table_values(const Plan& plan, const std::vector<Expr>& values) const;

  /// Returns an edge that reads the table's CHANGES through this view.
  Edge changes(const Plan& plan) const;
};

}  // namespace weir::plan
