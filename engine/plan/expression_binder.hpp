#pragma once

#include "plan/module_scope.hpp"

namespace weir::plan {

/// Turns syntax into a typed expression. This base knows parameters but no columns, so on its own it binds
/// constants.
class ExpressionBinder {
 public:
  ExpressionBinder(const ModuleScope& scope, const ConstantEvaluator& evaluator)
      : scope_(scope), evaluator_(evaluator) {}
  ExpressionBinder(const ExpressionBinder&) = delete;
  ExpressionBinder& operator=(const ExpressionBinder&) = delete;
  virtual ~ExpressionBinder() = default;

  Expr bind(const ast::Expression& syntax);

  /// The value of an expression with no columns. `what` names it in a diagnostic.
  Value constant(const ast::Expression& syntax, Type type, std::string_view what) const;

 protected:
  virtual Expr column(const ast::Expression& syntax);
  virtual Expr aggregate(const ast::Expression& syntax);

 private:
  const ModuleScope& scope_;
  const ConstantEvaluator& evaluator_;
};

/// Throws a diagnostic unless `value` widens to `type`.
Expr as_type(const Expr& value, Type type, std::string_view what);

}  // namespace weir::plan
