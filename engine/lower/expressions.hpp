// Lowers typed expressions to IR.
#pragma once

#include <functional>
#include <unordered_map>

#include "lower/emitter.hpp"
#include "plan/expression.hpp"

namespace weir::lower {

/// A callback that emits the leaves of an expression that only the operator can supply: columns, keys,
/// aggregates' results and a window's bounds.
using Supplier = std::function<Scalar(const plan::Expression&)>;

/// Supplies the columns of the kernel's first row.
Supplier input_columns(Emitter& code, const RowLayout& layout);

/// Emits expressions into one kernel. A common subexpression is computed once.
class Expressions {
 public:
  /// `is_cheap_result` says which Results take only a few instructions, and cannot fail.
  Expressions(Emitter& code, Supplier supplier, std::function<bool(std::size_t)> is_cheap_result = {})
      : code_(code), supplier_(std::move(supplier)), is_cheap_result_(std::move(is_cheap_result)) {}

  Emitter& code() { return code_; }
  Scalar value_of(const plan::Expr& expression);
  /// Ends the kernel with the status `otherwise` unless the condition is true. A null `condition` always
  /// passes.
  void filter(const plan::Expr& condition, Status otherwise = Status::Skipped);
  void branch_unless_true(const plan::Expr& condition, ir::Label label);
  void write_row(const std::vector<plan::Expr>& values, const RowLayout& layout, Address row);

 private:
  class Branch;

  Scalar compute(const plan::Expression& expression);
  Scalar call(const plan::Expression& call);
  /// Whether computing the expression needlessly costs less than a mispredicted branch, and cannot fail.
  bool is_cheap(const plan::Expression& expression) const;
  /// 1 if the condition is true, and 0 if it is false or NULL.
  ir::Int truth_of(const plan::Expr& condition);
  Scalar without_branches(const plan::Expression& call);
  void branch_if_true(const plan::Expr& condition, ir::Label label);
  Scalar connective(const plan::Expression& call);
  Scalar case_of(const plan::Expression& call);
  Scalar coalesce(const plan::Expression& call);
  Scalar extreme(const plan::Expression& call);
  Scalar required(const plan::Expression& call);

  struct Hash {
    std::size_t operator()(const plan::Expr& expression) const { return expression->fingerprint; }
  };
  struct Same {
    bool operator()(const plan::Expr& a, const plan::Expr& b) const { return plan::same(a, b); }
  };

  Emitter& code_;
  Supplier supplier_;
  std::function<bool(std::size_t)> is_cheap_result_;
  std::unordered_map<plan::Expr, Scalar, Hash, Same> known_;
  std::vector<plan::Expr> known_in_order_;
};

/// The planner's ConstantEvaluator. It runs a kernel, so that a constant cannot differ from the same
/// expression computed for a row.
Value evaluate_constant(const plan::Expr& expression);

}  // namespace weir::lower
