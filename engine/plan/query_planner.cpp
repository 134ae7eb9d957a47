#include "plan/query_planner.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/join_condition.hpp"
#include "plan/select_stages.hpp"
#include "plan/typing.hpp"
#include "schema/row_mapper.hpp"

namespace weir::plan {

std::vector<NodeId> QueryPlanner::plan(const ast::Query& query) {
  std::vector<NodeId> branches;
  for (const ast::Select& select : query.branches) {
    branches.push_back(plan(select));
    const std::size_t first = graph_.node(branches.front()).schema.size();
    const std::size_t latest = graph_.node(branches.back()).schema.size();
    if (latest != first) {
      fail_at(select.where, fmt::format("this branch of the UNION ALL has {}, but the first has {}",
                                        counted(latest, "column"), first));
    }
  }
  return branches;
}

Schema QueryPlanner::common_schema(const std::vector<NodeId>& branches) const {
  Schema schema = graph_.node(branches.front()).schema;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    Field& field = schema[i];
    for (const NodeId branch : branches) {
      const Expr& value = graph_.node(branch).outputs[i];
      const auto common = common_type(field.type, value->type);
      if (!common) {
        fail_at(value->where,
                fmt::format("column '{}' of the UNION ALL is {} here, but {} before", field.name,
                            value->type.name(), field.type.name()),
                conversion_hint(value, field.type));
      }
      field.type = *common;
    }
    if (field.type == Type::Null) field.type = Type::Int;
  }
  return schema;
}

Edge QueryPlanner::plan(const ast::Source& source) {
  if (const auto* path = std::get_if<ast::Path>(&source.rows))
    return graph_.edge_from_stream(scope_.stream(*path));
  const std::vector<NodeId> branches = plan(*std::get<std::shared_ptr<const ast::Query>>(source.rows));
  const Schema schema = common_schema(branches);
  const NodeId confluence = graph_.add({Confluence{}, {}, schema}, step_);
  for (const NodeId branch : branches)
    graph_.connect(branch, confluence, same_columns(schema.size()), "the subquery");
  return graph_.edge_from(confluence);
}

NodeId QueryPlanner::add_join(Node join, FromColumns& columns, const Location& where) {
  set_outputs(join, columns.collapse(where), where);
  return graph_.add(std::move(join), step_);
}

NodeId QueryPlanner::plan(const ast::Select& select) {
  Edge rows = plan(select.from);
  FromColumns columns;
  columns.add(select.from, rows.schema, Expression::Kind::Input, false);

  std::optional<Node> join;
  for (const ast::AsOfJoin& syntax : select.joins) {
    if (join) rows = graph_.edge_from(add_join(std::move(*join), columns, select.where));
    const Edge right = plan(syntax.right);
    columns.add(syntax.right, right.schema, Expression::Kind::RightInput, syntax.keeps_unmatched);
    const Expr condition = bind_join_condition(syntax.condition, columns, scope_, evaluator_);
    join = Node{as_of_join(condition, syntax.keeps_unmatched), {rows, right}};
  }

  BoundSelect bound = bind_select(select, columns, scope_, evaluator_);
  if (join && !bound.is_grouped && bound.frames.empty()) {
    join->condition = bound.filter;
    set_outputs(*join, bound.outputs, select.where);
    return graph_.add(std::move(*join), step_);
  }
  if (join) {
    rows = graph_.edge_from(add_join(std::move(*join), columns, select.where));
    bound = bind_select(select, columns, scope_, evaluator_);
  }
  for (Node& stage : select_stages(std::move(bound), select.where)) {
    stage.inputs = {rows};
    rows = graph_.edge_from(graph_.add(std::move(stage), step_));
  }
  return rows.from;
}

}  // namespace weir::plan
