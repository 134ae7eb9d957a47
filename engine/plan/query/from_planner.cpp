// The part of QueryPlanner that plans FROM: its sources and their joins.
#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/expressions/group_window.hpp"
#include "plan/expressions/nested_typing.hpp"
#include "plan/expressions/typing.hpp"
#include "plan/pattern/pattern_planner.hpp"
#include "plan/query/join_condition.hpp"
#include "plan/query/query_planner.hpp"
#include "plan/query/select_binder.hpp"
#include "plan/table/table_lookup.hpp"
#include "schema/row_mapper.hpp"

namespace weir::plan {

const Edge* QueryPlanner::named_rows_in(const ast::Source& source) const {
  const auto* path = std::get_if<ast::Path>(&source.rows);
  const auto found =
      path != nullptr && path->parts.size() == 1 ? named_rows_.find(path->parts.front()) : named_rows_.end();
  return found == named_rows_.end() ? nullptr : &found->second;
}

const TableView* QueryPlanner::table_in(const ast::Source& source) const {
  const auto* path = std::get_if<ast::Path>(&source.rows);
  return path != nullptr && named_rows_in(source) == nullptr ? scope_.find_table(*path) : nullptr;
}

bool QueryPlanner::is_over_table(NodeId rows) const {
  std::set<NodeId> seen;
  for (std::vector<NodeId> pending{rows}; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (id < first_node_ || !seen.insert(id).second) continue;
    const Node& node = graph_.node(id);
    if (node.follows_table()) return true;
    for (std::size_t i = 0; i < node.inputs.size() && (i == 0 || node.is<Union>()); ++i)
      pending.push_back(node.inputs[i].from);
  }
  return false;
}

Edge QueryPlanner::plan(const ast::Source& source) {
  if (const Edge* named = named_rows_in(source)) return *named;
  return std::visit(
      Overloaded{
          [&](const ast::Path& path) {
            std::vector<std::string> names;
            for (const auto& [name, rows] : named_rows_) names.push_back(name);
            return graph_.edge_from(scope_.stream(path, std::move(names)).rows);
          },
          [&](const ast::Changes& changes) { return scope_.table(changes.table).changes(graph_.plan()); },
          [&](const std::shared_ptr<const ast::Query>& query) { return plan_subquery(*query); },
          [&](const ast::Delay& delay) { return plan(delay, source.where); },
          [&](const std::shared_ptr<const ast::MatchRecognize>& matches) {
            return graph_.edge_from(
                add(pattern_node(*matches, source.where, plan(matches->rows), scope_, evaluator_)));
          },
          [&](const ast::Ticks& ticks) {
            const Ticks operation{cadence_of(ticks.arguments, source.where, constants()), source.where};
            const Field time{
                .name = "time", .type = Type::Timestamp, .not_null = true, .where = source.where};
            return graph_.edge_from(add({operation, {}, {time}}));
          }},
      source.rows);
}

Edge QueryPlanner::plan_subquery(const ast::Query& query, const std::vector<ast::Name>& names) {
  QueryResult result = plan(query);
  if (names.size() > result.columns.size())
    fail_at(names.back().where,
            fmt::format("the query has only {} to name", counted(result.columns.size(), "column")));
  std::ranges::copy(names, result.columns.begin());
  const NodeId union_node = add({Union{}, {}, common_schema(result)});
  connect(result, union_node, same_columns(result.columns.size()), "the subquery");
  return graph_.edge_from(union_node);
}

Edge QueryPlanner::as_own_statement(const std::function<Edge()>& plan) {
  const StatementInfo statement =
      std::exchange(statement_, graph_.new_statement(statement_.target, statement_.where));
  Edge rows = plan();
  statement_ = statement;
  return rows;
}

Edge QueryPlanner::plan(const ast::Delay& delay, const Location& where) {
  const Nanos length = constants().amount(delay.length, Type::Interval, 0, "a delay");
  const Edge intake = as_own_statement([&] {
    Node node = projection_of(plan(*delay.rows), where);
    node.operation = DelayIntake{graph_.plan().nodes.size()};
    return graph_.edge_from(add(std::move(node)));
  });
  return graph_.edge_from(add({Delay{intake.from, length, where}, {}, intake.schema}));
}

// In an ASOF join, a timestamp at the end of USING stands for >=.
Expr QueryPlanner::bind_condition(const ast::Join& join, const Schema& right, const std::vector<Expr>& values,
                                  FromColumns& columns) {
  std::vector<Expr> parts;
  for (const ast::Name& name : join.shared_columns) {
    const ast::Expression column{
        .kind = ast::Expression::Kind::Column, .where = name.where, .name = name.text};
    const Expr left = bind_on_rows(column, "USING", columns, scope_, evaluator_);
    const bool is_time =
        join.is_as_of && &name == &join.shared_columns.back() && left->type == Type::Timestamp;
    parts.push_back(compared(name.where, is_time ? Function::GreaterEqual : Function::Equal, left,
                             values[column_called(name, right, excerpt(join.right.where.text()))]));
  }
  columns.add(join.right, right, values);
  for (const ast::Name& name : join.shared_columns) columns.hide_in_last({name.text});
  if (join.condition)
    parts.push_back(as_condition(bind_on_rows(*join.condition, "ON", columns, scope_, evaluator_), "ON"));
  return call(join.right.where, Function::And, Type::Bool, parts);
}

Node QueryPlanner::plan(const ast::Join& join, const Edge& left, FromColumns& columns) {
  constexpr Expression::Kind kSide = Expression::Kind::RightInput;
  const Location& where = join.right.where;
  if (const TableView* table = join.is_as_of ? nullptr : table_in(join.right)) {
    if (join.within)
      fail_at(join.within->where, "a table's rows have no time, so a join of one takes no WITHIN");
    const Expr condition = bind_condition(
        join, table->schema, table->columns(graph_.plan(), kSide, where, join.keeps_unmatched), columns);
    return {TableJoin{plan_lookup(graph_.plan(), table->table, condition), join.keeps_unmatched}, {left}};
  }
  const Edge right = plan(join.right);
  const Expr condition = bind_condition(
      join, right.schema, columns_of(right.schema, where, kSide, join.keeps_unmatched), columns);
  StreamJoin common{.keeps_unmatched = join.keeps_unmatched};
  if (join.within) {
    common.within = constants().amount(*join.within, Type::Interval, 0, "WITHIN");
    common.within_at = join.within->where;
  }
  if (join.is_as_of) return {as_of_join(common, condition, evaluator_), {left, right}};
  if (!join.within) {
    fail_at(where, "a join of two streams must say how far apart their rows may be",
            "end it with WITHIN 5 SECONDS, or take the latest row with ASOF JOIN");
  }
  return {interval_join(common, condition), {left, right}};
}

Node QueryPlanner::plan(const ast::UnnestJoin& join, const Edge& left, FromColumns& columns) {
  const Expr list = bind_on_rows(join.list, "UNNEST", columns, scope_, evaluator_);
  check_is_list(list, "UNNEST");
  columns.add({{}, join.source, join.source.where},
              {{.name = join.column.text, .type = list->type.element(), .where = join.column.where}},
              Expression::Kind::Result);
  return {Unnest{{list}, join.keeps_unmatched}, {left}};
}

NodeId QueryPlanner::add_join(Node join, FromColumns& columns, const Location& where) {
  set_outputs(join, columns.collapse(where), where);
  return add(std::move(join));
}

}  // namespace weir::plan
