// Rewrites a call of an aggregate in terms of the few primitive aggregates that operators compute. Each
// primitive takes one value: a tuple if the call has several, and NULL for a row that does not count.
#pragma once

#include "plan/expression.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

/// A call of an aggregate, with its parts already bound.
struct AggregateUse {
  const ast::Expression& syntax;
  const AggregateFunction& function;
  std::vector<Expr> arguments = {};
  std::vector<Expr> sort_keys = {};
  Expr filter = {};
  /// The index of the call's frame, if it has an OVER.
  std::optional<std::size_t> frame = {};
  /// For an aggregate over a table: the key's columns. They break ties, as a table's rows have no order.
  std::vector<Expr> table_key = {};

  /// Splits the call's bound parts into `arguments`, `sort_keys` and `filter`, which come in that order.
  void take_parts(std::vector<Expr> parts);
};

/// Throws unless the function accepts the call's number of arguments and its clauses, such as FILTER.
void check_shape(const ast::Expression& call, const AggregateFunction& function);

/// For lag and lead, the caller must make the second argument a literal, and the frame reach that many rows.
Expr typed_aggregate(AggregateUse use, const ConstantEvaluator& evaluator);

}  // namespace weir::plan
