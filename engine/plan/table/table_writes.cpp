#include "plan/table/table_writes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/query/select_binder.hpp"
#include "plan/table/table_lookup.hpp"

namespace weir::plan {

using Kind = Expression::Kind;
using Action = ast::OnConflict::Action;

void TableWriter::add_table(FromColumns& columns) const {
  columns.add(target_, view_.schema, view_.columns(graph_.plan(), Kind::RightInput, target_.where));
}

std::vector<Expr> TableWriter::assigned(const std::vector<ast::Assignment>& assignments,
                                        const FromColumns& columns) const {
  std::vector<Expr> values(view_.schema.size());
  for (const auto& [name, syntax] : assignments) {
    const std::size_t column = column_called(name, view_.schema, table().name);
    if (values[column]) fail_at(name.where, fmt::format("column '{}' is set twice", name.text));
    values[column] =
        fitted(bind_on_rows(syntax, "SET", columns, scope_, evaluator_), view_.schema[column], table().name);
  }
  return values;
}

std::vector<Expr> TableWriter::changed_row(const std::vector<Expr>& assigned) const {
  std::vector<Expr> row = view_.table_values(graph_.plan(), assigned);
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Field& field = table().schema[i];
    row[i] =
        row[i] ? fitted(row[i], field, table().name) : supplied(target_.where, Kind::RightInput, i, field);
  }
  return row;
}

void TableWriter::check_conflict_target(const std::vector<ast::Name>& target) const {
  std::vector<std::string> named;
  for (const ast::Name& name : target) named.push_back(name.text);
  const std::vector<std::string> key = table().key_names();
  if (target.empty() || std::ranges::is_permutation(named, key)) return;
  fail_at(target.front().where,
          fmt::format("rows of {} conflict only on its key, ({})", table().name, joined(key)));
}

TableInsert TableWriter::conflict_rule(const ast::OnConflict& on_conflict,
                                       const std::vector<std::optional<std::size_t>>& inserted) const {
  check_conflict_target(on_conflict.target);
  TableInsert rule{view_.table, on_conflict.action};
  if (on_conflict.action != Action::Update) return rule;
  std::vector<Expr> values = view_.columns(graph_.plan(), Kind::Input, target_.where);
  if (on_conflict.assignments.empty()) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!inserted[i]) values[i] = nullptr;
    }
  } else {
    FromColumns columns;
    add_table(columns);
    columns.add({{}, ast::Name{"excluded", target_.where}, target_.where}, view_.schema, values);
    columns.hide_in_last(field_names(view_.schema));
    values = assigned(on_conflict.assignments, columns);
    if (on_conflict.filter)
      rule.change_condition =
          as_condition(bind_on_rows(*on_conflict.filter, "WHERE", columns, scope_, evaluator_), "WHERE");
  }
  rule.changed_row = changed_row(values);
  // The inserted row and the stored row have the same key, so the key can be read from the stored one.
  for (const std::size_t column : table().key) {
    Expr& value = rule.changed_row[column];
    if (value->kind == Kind::Input && value->index == column)
      value = supplied(target_.where, Kind::RightInput, column, table().schema[column]);
  }
  return rule;
}

void TableWriter::insert(const QueryResult& result, const std::vector<std::optional<std::size_t>>& columns,
                         const ast::OnConflict& on_conflict) {
  const TableInsert rule = conflict_rule(on_conflict, columns);
  for (const QueryResult::Branch& branch : result.branches) {
    // A plain Select node is turned into the write, which saves a node.
    const bool is_plain = graph_.node(branch.node).as<Select>() != nullptr;
    const NodeId id =
        is_plain ? branch.node : planner_.add(projection_of(graph_.edge_from(branch.node), target_.where));
    Node& node = graph_.node(id);
    std::vector<Expr> values = values_for(branch, node.outputs, columns);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Field& field = view_.schema[i];
      if (!values[i] && !is_null(field.default_value))
        values[i] = literal(target_.where, field.type, field.default_value);
      if (values[i]) values[i] = fitted(values[i], field, table().name);
    }
    fit_outputs(node, view_.table_values(graph_.plan(), values), table().schema, table().name);
    node.operation = rule;
    graph_.add_writer(view_.table, id);
  }
}

void TableWriter::update(const ast::Update& statement) {
  const Edge rows = planner_.plan(statement.from);
  FromColumns columns;
  columns.add(statement.from, rows.schema, Kind::Input);
  add_table(columns);
  const Expr condition =
      statement.filter
          ? as_condition(bind_on_rows(*statement.filter, "WHERE", columns, scope_, evaluator_), "WHERE")
          : nullptr;
  TableUpdate update{{},
                     statement.assignments.empty() ? std::vector<Expr>()
                                                   : changed_row(assigned(statement.assignments, columns))};
  update.lookup = plan_lookup(graph_.plan(), view_.table, condition);
  graph_.add_writer(view_.table, planner_.add({std::move(update), {rows}, {}, condition}));
}

}  // namespace weir::plan
