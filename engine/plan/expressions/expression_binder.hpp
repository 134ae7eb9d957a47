// Resolves the names in an expression's syntax tree, and types it.
#pragma once

#include "plan/module_scope.hpp"

namespace weir::plan {

/// This base class knows parameters but no columns, so on its own it binds constants. Subclasses add columns
/// and aggregates.
class ExpressionBinder {
 public:
  ExpressionBinder(const ModuleScope& scope, const ConstantEvaluator& evaluator)
      : module_(scope), evaluator_(evaluator) {}
  ExpressionBinder(const ExpressionBinder&) = delete;
  ExpressionBinder& operator=(const ExpressionBinder&) = delete;
  virtual ~ExpressionBinder() = default;

  Expr bind(const ast::Expression& syntax);

  /// Evaluates an expression that has no columns. `what` names it in a diagnostic.
  Value constant(const ast::Expression& syntax, const Type& type, std::string_view what) const;
  /// Evaluates a constant count or interval, which must be at least `minimum` (0 or 1).
  std::int64_t amount(const ast::Expression& syntax, const Type& type, std::int64_t minimum,
                      std::string_view what) const;
  /// Binds the expression with no columns in scope.
  Expr bind_constant(const ast::Expression& syntax) const;

 protected:
  const ConstantEvaluator& evaluator() const { return evaluator_; }
  /// Returns the CREATE FUNCTION that `call` names, or null.
  const SqlFunction* find_sql_function(const ast::Expression& call) const;
  /// Lets a subclass bind syntax that has a special meaning in its context, such as PREV in a pattern.
  /// Returns null for all other syntax. It is not called inside the body of a CREATE FUNCTION.
  virtual Expr bind_special_form(const ast::Expression& /*syntax*/) { return nullptr; }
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
  Expr bind_cast(const ast::Expression& syntax);
  Expr bind_call(const ast::Expression& syntax);
  Expr expand(const SqlFunction& function, const ast::Expression& call);
  Expr argument(const ast::Expression& column) const;

  const ModuleScope& module_;
  const ConstantEvaluator& evaluator_;
  const Expansion* expansion_ = nullptr;
};

/// Applies the rest of a column's path to `value` as member accesses. `value` is what the path's first `used`
/// names resolved to.
Expr follow_path(Expr value, const ast::Expression& column, std::size_t used);

}  // namespace weir::plan
