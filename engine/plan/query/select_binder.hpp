#pragma once

#include "plan/expressions/expression_binder.hpp"
#include "plan/query/from_columns.hpp"

namespace weir::plan {

/// The clauses of a SELECT, typed, over the columns of its FROM. Aggregates still stand in place.
struct BoundSelect {
  std::vector<NamedExpr> outputs;
  Expr filter;
  Expr having;
  Expr qualify;

  bool is_grouped = false;
  std::vector<Expr> keys;
  std::optional<GroupWindow> window;
  /// Its keys are the last of the outputs.
  std::optional<TopN> ranking;

  /// With no aggregates yet.
  std::vector<Frame> frames;
};

/// For a query over a table, `table_key` has the columns of its key.
BoundSelect bind_select(const ast::Select& select, const FromColumns& columns, const ModuleScope& scope,
                        const ConstantEvaluator& evaluator, const std::vector<Expr>& table_key = {});

/// An expression that sees single rows. `place` is where it stands, such as ON.
Expr bind_on_rows(const ast::Expression& syntax, std::string_view place, const FromColumns& columns,
                  const ModuleScope& scope, const ConstantEvaluator& evaluator);

}  // namespace weir::plan
