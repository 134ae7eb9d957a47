// Resolves and types the clauses of a SELECT.
#pragma once

#include "plan/expressions/expression_binder.hpp"
#include "plan/query/from_columns.hpp"

namespace weir::plan {

/// The clauses of a SELECT, typed, over the columns of its FROM. Aggregate calls are still inside the
/// expressions; `select_stages` extracts them.
struct BoundSelect {
  std::vector<NamedExpr> outputs;
  Expr filter;
  Expr having;
  Expr qualify;

  bool is_grouped = false;
  std::vector<Expr> keys;
  std::optional<GroupWindow> window;
  bool is_distinct = false;
  /// ORDER BY and LIMIT. The sort keys are appended to `outputs`.
  std::optional<TopN> top_n;

  /// The frames of the OVER clauses, whose `aggregates` are still empty.
  std::vector<Frame> frames;
};

/// For a query over a table, `table_key` has the columns of its key.
BoundSelect bind_select(const ast::Select& select, const FromColumns& columns, const ModuleScope& scope,
                        const ConstantEvaluator& evaluator, const std::vector<Expr>& table_key = {});

/// Binds an expression over single rows, with no aggregates. `place` names its clause, such as "ON". In a
/// subquery, `outer` has the columns of the query around it.
Expr bind_on_rows(const ast::Expression& syntax, std::string_view place, const FromColumns& columns,
                  const ModuleScope& scope, const ConstantEvaluator& evaluator,
                  const FromColumns* outer = nullptr);

}  // namespace weir::plan
