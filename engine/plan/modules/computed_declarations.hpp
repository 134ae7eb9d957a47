// Resolves the computed columns that an input stream declares.
#pragma once

#include <map>

#include "base/diagnostics.hpp"
#include "plan/module_scope.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

class ComputedDeclarations {
 public:
  /// Types the input's computed columns, which may refer to each other in any order.
  ComputedDeclarations(const ast::CreateStream& input, const ModuleScope& scope,
                       const ConstantEvaluator& evaluator);

  /// The input's schema as it would be written if all its columns were stored.
  const ast::SchemaForm& plain_form() const { return form_; }
  /// Returns `Stream::computed` for the stream's final columns.
  std::vector<Expr> expressions_for(const Schema& columns) const;

 private:
  void bind(ast::Field& field, const ModuleScope& scope, const ConstantEvaluator& evaluator);

  ast::SchemaForm form_;
  Schema stored_;
  /// The expressions by their columns' names, in terms of `stored_`.
  std::map<std::string, Expr> computed_;
};

/// Throws unless the expression of a TIME column gives either the clock, or a time that does not depend on
/// it. Sources merge and sort their rows before the clock is known.
void check_computed_time(const Expr& time);

}  // namespace weir::plan
