#include "plan/pattern/pattern_planner.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "plan/expressions/wall_times.hpp"
#include "plan/graph_builder.hpp"
#include "plan/pattern/pattern_binder.hpp"
#include "plan/pattern/pattern_program.hpp"
#include "plan/query/select_binder.hpp"

namespace weir::plan {
namespace {

using Kind = Expression::Kind;

/// Returns how many rows before a match's first row the navigation can reach. `depths` come from
/// `min_depths`, and `own_depth` is the depth of the current row.
std::int64_t rows_before(const Navigation& navigation, const std::vector<std::int64_t>& depths,
                         std::int64_t own_depth) {
  std::int64_t depth = -navigation.physical;
  for (std::size_t i = 0; i < depths.size(); ++i) {
    if (navigation.variables[i]) depth = std::min(depth, depths[i]);
  }
  return -navigation.physical - (navigation.starts_at_current_row() ? own_depth : depth);
}

void find_rows_before(RowPattern& pattern) {
  const std::vector<std::int64_t> depths = min_depths(pattern);
  const auto reach = [&](const Navigation& navigation, std::int64_t own_depth) {
    pattern.rows_before = std::max(pattern.rows_before, rows_before(navigation, depths, own_depth));
  };
  for (const Navigation& navigation : pattern.measures.navigations) reach(navigation, 0);
  for (std::size_t variable = 0; variable < depths.size(); ++variable) {
    for (const PatternRead& read : pattern.reads_of_condition(variable)) {
      if (read.of == PatternRead::Of::Column)
        reach(pattern.definitions.navigations[read.source], depths[variable]);
    }
  }
}

// Returns the output columns: the keys, the ORDER BY column, the measures and the rest of the row. ONE ROW
// PER MATCH has only the keys and the measures.
std::vector<NamedExpr> outputs_of(RowPattern& pattern, const std::vector<NamedExpr>& leading,
                                  const std::vector<NamedExpr>& measures,
                                  const std::vector<NamedExpr>& columns) {
  const bool is_one_row = pattern.output == ast::MatchRecognize::Output::OneRow;
  std::vector<NamedExpr> outputs;
  const auto add = [&](const NamedExpr& column) {
    const Expr& value = column.value;
    outputs.push_back(
        {column.name,
         supplied(value->where, is_one_row ? Kind::Key : Kind::RightInput,
                  intern(is_one_row ? pattern.keys : pattern.held, value),
                  filled_with({value}, {.name = "", .type = value->type, .where = value->declared_at}))});
  };
  std::ranges::for_each(leading, add);
  outputs.insert(outputs.end(), measures.begin(), measures.end());
  for (const NamedExpr& column : columns) {
    const auto is_it = [&](const NamedExpr& other) { return same(other.value, column.value); };
    if (!is_one_row && std::ranges::none_of(leading, is_it)) add(column);
  }
  return outputs;
}

void check_names(const ast::MatchRecognize& syntax, const std::vector<NamedExpr>& outputs,
                 const Location& where) {
  if (outputs.empty()) fail_at(where, "these matches have no columns", "add MEASURES, or ALL ROWS PER MATCH");
  for (const auto& [name, value] : syntax.measures) {
    if (std::ranges::count(outputs, name.text, &NamedExpr::name) > 1)
      fail_at(name.where, fmt::format("the matches have two columns called '{}'", name.text));
  }
}

}  // namespace

Node pattern_node(const ast::MatchRecognize& syntax, const Location& where, const Edge& rows,
                  const ModuleScope& scope, const ConstantEvaluator& evaluator) {
  const ExpressionBinder constants(scope, evaluator);
  RowPattern pattern{where, syntax.output, syntax.skip};
  write_program(syntax.pattern, constants, pattern);
  const VariableNames variables(pattern.variables, syntax.subsets);
  if (syntax.skip_target) pattern.skip_target = variables.rows_of(*syntax.skip_target);
  if (syntax.within) {
    pattern.within = constants.amount(*syntax.within, Type::Interval, 0, "WITHIN");
    pattern.within_at = syntax.within->where;
  }

  FromColumns columns;
  columns.add(syntax.rows, rows.schema, Kind::Input);
  std::vector<NamedExpr> leading;
  const auto bind_column = [&](const ast::Expression& column, std::string_view clause) {
    if (column.kind != ast::Expression::Kind::Column)
      fail_at(column.where, fmt::format("a pattern's {} takes columns", clause),
              "compute this in a subquery");
    return bind_on_rows(column, clause, columns, scope, evaluator);
  };
  const auto lead_with = [&](const ast::Expression& column, std::string_view clause) {
    Expr value = bind_column(column, clause);
    if (std::ranges::none_of(leading, [&](const NamedExpr& other) { return same(other.value, value); }))
      leading.push_back({column.name, value});
    return value;
  };
  for (const ast::Expression& key : syntax.partition) intern(pattern.keys, lead_with(key, "PARTITION BY"));
  if (syntax.order)
    pattern.order = syntax.output == ast::MatchRecognize::Output::OneRow
                        ? bind_column(*syntax.order, "ORDER BY")
                        : lead_with(*syntax.order, "ORDER BY");

  PatternBinder in_definitions(pattern, pattern.definitions, variables, columns, scope, evaluator);
  pattern.conditions.resize(pattern.variables.size());
  for (const auto& [name, condition] : syntax.definitions) {
    const std::size_t variable = variables.number_of(name);
    if (pattern.conditions[variable]) fail_at(name.where, fmt::format("'{}' is defined twice", name.text));
    pattern.conditions[variable] = in_definitions.bind_condition(condition, variable);
  }
  PatternBinder in_measures(pattern, pattern.measures, variables, columns, scope, evaluator);
  std::vector<NamedExpr> measures;
  for (const auto& [name, value] : syntax.measures)
    measures.push_back({name.text, in_measures.bind_measure(value)});
  find_rows_before(pattern);

  const std::vector<NamedExpr> outputs = outputs_of(pattern, leading, measures, columns.expand({where, {}}));
  check_names(syntax, outputs, where);
  Node node{std::move(pattern), {rows}};
  set_outputs(node, outputs, where);
  return node;
}

}  // namespace weir::plan
