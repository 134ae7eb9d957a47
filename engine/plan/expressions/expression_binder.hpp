#pragma once

#include "plan/module_scope.hpp"

namespace weir::plan {

/// Turns syntax into a typed expression. This base knows parameters but no columns, so on its own it binds
/// constants.
class ExpressionBinder {
 public:
  ExpressionBinder(const ModuleScope& scope, const ConstantEvaluator& evaluator)
      : module_(scope), evaluator_(evaluator) {}
  ExpressionBinder(const ExpressionBinder&) = delete;
  ExpressionBinder& operator=(const ExpressionBinder&) = delete;
  virtual ~ExpressionBinder() = default;

  Expr bind(const ast::Expression& syntax);

  /// The value of an expression with no columns. `what` names it in a diagnostic.
  Value constant(const ast::Expression& syntax, const Type& type, std::string_view what) const;
  /// The same for a count or an interval that is at least `least`, which is 0 or 1.
  std::int64_t amount(const ast::Expression& syntax, const Type& type, std::int64_t least,
                      std::string_view what) const;
  /// As if there were no columns.
  Expr bind_constant(const ast::Expression& syntax) const;

 protected:
  const ConstantEvaluator& evaluator() const { return evaluator_; }
  /// Null if the call is not one of a CREATE FUNCTION.
  const SqlFunction* own_function(const ast::Expression& call) const;
  /// For what means something else here than elsewhere, outside the body of a function. Null for all the
  /// rest.
  virtual Expr own_form(const ast::Expression& /*syntax*/) { return nullptr; }
  virtual Expr column(const ast::Expression& syntax);
  virtual Expr aggregate(const ast::Expression& syntax);

 private:
  /// A call of a CREATE FUNCTION, whose body is being bound.
  struct Expansion {
    const SqlFunction& function;
    std::vector<Expr> arguments;
  };

  const ModuleScope& scope() const { return expansion_ != nullptr ? expansion_->function.scope : module_; }
  std::vector<Expr> bind_arguments(const ast::Expression& syntax);
  Expr bind_call(const ast::Expression& syntax);
  Expr expand(const SqlFunction& function, const ast::Expression& call);
  Expr argument(const ast::Expression& column) const;

  const ModuleScope& module_;
  const ConstantEvaluator& evaluator_;
  const Expansion* expansion_ = nullptr;
};

/// What is left of a column's path after its first `used` parts, which gave `value`.
Expr follow_path(Expr value, const ast::Expression& column, std::size_t used);

}  // namespace weir::plan
