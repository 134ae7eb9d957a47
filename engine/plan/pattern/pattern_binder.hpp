// Resolves and types the expressions in the DEFINE and MEASURES of a MATCH_RECOGNIZE.
#pragma once

#include "plan/expressions/expression_binder.hpp"
#include "plan/query/from_columns.hpp"
#include "plan/row_pattern.hpp"

namespace weir::plan {

/// The pattern's variables, and its subsets.
class VariableNames {
 public:
  VariableNames(const std::vector<std::string>& variables,
                const std::vector<ast::MatchRecognize::Subset>& subsets);

  bool has(const std::string& name) const { return sets_.contains(name); }
  /// Returns the variables that a variable's or a subset's name stands for. The empty name stands for all.
  /// Throws for an unknown name.
  const Variables& rows_of(const ast::Name& name) const;
  /// Returns the variable's index. Throws unless it occurs in the PATTERN, so a subset is refused.
  std::size_t number_of(const ast::Name& variable) const;
  std::vector<std::string> names() const;

 private:
  std::vector<std::string> variables_;
  std::map<std::string, Variables> sets_;
};

/// Binds the expressions of DEFINE or of MEASURES, and records in `scope` what they read.
///
/// A column is first bound to an Input whose `value` names its variable. The enclosing navigation or
/// aggregate then decides which row is read.
class PatternBinder final : public ExpressionBinder {
 public:
  PatternBinder(RowPattern& pattern, PatternScope& scope, const VariableNames& variables,
                const FromColumns& columns, const ModuleScope& module, const ConstantEvaluator& evaluator);

  Expr bind_condition(const ast::Expression& syntax, std::size_t variable);
  Expr bind_measure(const ast::Expression& syntax) { return resolved(bind(syntax)); }

 private:
  Expr bind_special_form(const ast::Expression& syntax) override;
  Expr column(const ast::Expression& syntax) override;
  Expr aggregate(const ast::Expression& syntax) override;

  Expr classifier(const ast::Expression& call) const;
  Expr navigated(const ast::Expression& call, Navigation navigation);
  Expr with_semantics(const ast::Expression& keyword);
  bool is_final(const ast::Expression& keyword) const;
  Expr aggregated(const ast::Expression& call, Semantics semantics);
  /// Returns the variables that the columns in `values` are qualified with. Throws unless all have the same
  /// qualifier.
  const Variables& rows_named_in(const std::vector<Expr>& values, const ast::Expression& call) const;

  Expr resolved(const Expr& value);
  Expr on_row(const Expr& value, const Navigation& navigation);
  Expr read_on(const Expr& part, Navigation navigation);
  Expr read(const PatternRead& read, const Expr& part);

  RowPattern& pattern_;
  PatternScope& scope_;
  const VariableNames& variables_;
  const FromColumns& columns_;
  /// For each of the scope's totals, the calls of its aggregates.
  std::vector<std::vector<Expr>> calls_;
  /// The variable whose condition is being bound.
  std::optional<std::size_t> defined_;
};

}  // namespace weir::plan
