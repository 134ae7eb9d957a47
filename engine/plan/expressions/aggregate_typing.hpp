// Writes a call of an aggregate in terms of the few that operators compute. Each of those takes one value,
// which is a tuple where the call has several, and NULL for a row that does not count.
#pragma once

#include "plan/expression.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

struct AggregateUse {
  const ast::Expression& syntax;
  const AggregateFunction& function;
  std::vector<Expr> arguments = {};
  std::vector<Expr> sort_keys = {};
  Expr filter = {};
  /// Of its OVER.
  std::optional<std::size_t> frame = {};
  /// For one over a table, whose rows have no other order.
  std::vector<Expr> table_key = {};

  /// Takes the call's arguments, bound, which end with its sort keys and its FILTER.
  void take_parts(std::vector<Expr> parts);
};

/// Throws unless the function takes that many arguments, and the other things that the call has.
void check_shape(const ast::Expression& call, const AggregateFunction& function);

/// For lag, the frame reaches back as far as its second argument, which is a literal.
Expr typed_aggregate(AggregateUse use, const ConstantEvaluator& evaluator);

}  // namespace weir::plan
