#include "plan/query_planner.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/conversions.hpp"
#include "plan/join_condition.hpp"
#include "plan/nested_typing.hpp"
#include "plan/schema_resolver.hpp"
#include "plan/select_stages.hpp"
#include "plan/unnesting.hpp"
#include "schema/row_mapper.hpp"

namespace weir::plan {
namespace {

void unite_by_position(QueryResult& result, const QueryResult& more, const Location& where) {
  if (more.columns.size() != result.columns.size()) {
    fail_at(where,
            fmt::format("this branch of the UNION ALL has {}, but the first has {}",
                        counted(more.columns.size(), "column"), result.columns.size()),
            "columns go by position; UNION ALL BY NAME matches their names");
  }
  result.branches.insert(result.branches.end(), more.branches.begin(), more.branches.end());
}

void unite_by_name(QueryResult& result, const QueryResult& more, const Location& where) {
  check_distinct_names(result);
  check_distinct_names(more);
  std::map<std::string, std::size_t> known;
  for (const ast::Name& column : result.columns) known.emplace(column.text, known.size());
  for (const ast::Name& column : more.columns) {
    if (known.emplace(column.text, known.size()).second) result.columns.push_back(column);
  }
  if (known.size() > kMostColumns)
    fail_at(where, fmt::format("these rows are too wide: the limit is {}", counted(kMostColumns, "column")));
  for (const QueryResult::Branch& branch : more.branches) {
    auto& outputs = result.branches.emplace_back(branch.node).outputs;
    outputs.resize(known.size());
    for (std::size_t i = 0; i < more.columns.size(); ++i)
      outputs[known[more.columns[i].text]] = branch.outputs[i];
  }
}

}  // namespace

QueryResult QueryPlanner::plan(const ast::Query& query) {
  QueryResult result = plan(query.branches.front());
  for (const ast::Query::Branch& branch : std::span(query.branches).subspan(1))
    (branch.by_name ? unite_by_name : unite_by_position)(result, plan(branch), branch.where);
  for (QueryResult::Branch& branch : result.branches) branch.outputs.resize(result.columns.size());
  return result;
}

QueryResult QueryPlanner::plan(const ast::Query::Branch& branch) {
  const auto* select = std::get_if<ast::Select>(&branch.rows);
  if (select == nullptr) return plan(*std::get<std::shared_ptr<const ast::Query>>(branch.rows));
  const NodeId id = plan(*select);
  const Node& node = graph_.node(id);
  QueryResult result{{}, {{id, same_columns(node.schema.size())}}};
  for (std::size_t i = 0; i < node.schema.size(); ++i)
    result.columns.push_back({node.schema[i].name, node.outputs[i]->where});
  return result;
}

Field QueryPlanner::common_field(const QueryResult& result, std::size_t column) {
  std::vector<Expr> values;
  Type decimal;
  for (const auto& [node, outputs] : result.branches) {
    if (!outputs[column]) continue;
    values.push_back(graph_.node(node).outputs[*outputs[column]]);
    if (values.back()->type.contains(Type::Decimal)) decimal = values.back()->type;
  }
  FieldMerger merger(widening_by(evaluator_), warnings_);
  for (const Expr& value : values) {
    merger.add_branch_column({.name = result.columns[column].text,
                              .type = meeting(value, decimal)->type,
                              .where = declaration_of(value)},
                             value->where,
                             [&](const Type& wanted) { return conversion_hint(value, wanted); });
  }
  Field field = merger.fields().front();
  field.type = column_type(field.type, values.front()->where);
  return field;
}

Schema QueryPlanner::common_schema(const QueryResult& result) {
  Schema schema;
  for (std::size_t i = 0; i < result.columns.size(); ++i) schema.push_back(common_field(result, i));
  return schema;
}

void QueryPlanner::connect(const QueryResult& result, NodeId confluence,
                           const std::vector<std::optional<std::size_t>>& columns, const std::string& name) {
  for (const auto& [id, outputs] : result.branches) {
    Node& node = graph_.node(id);
    std::vector<std::optional<std::size_t>> sources = columns;
    for (auto& source : sources) {
      if (!source) continue;
      source = outputs[*source].value_or(node.outputs.size());
      if (source == node.outputs.size())
        node.outputs.push_back(literal(node.outputs.front()->where, Type::Null, {}));
    }
    graph_.connect(id, confluence, sources, name);
  }
}

Edge QueryPlanner::plan(const ast::Source& source) {
  if (const auto* path = std::get_if<ast::Path>(&source.rows))
    return graph_.edge_from(scope_.stream(*path).rows);
  const QueryResult result = plan(*std::get<std::shared_ptr<const ast::Query>>(source.rows));
  const NodeId confluence = graph_.add({Confluence{}, {}, common_schema(result)}, step_);
  connect(result, confluence, same_columns(result.columns.size()), "the subquery");
  return graph_.edge_from(confluence);
}

Node QueryPlanner::plan(const ast::AsOfJoin& join, const Edge& left, FromColumns& columns) {
  const Edge right = plan(join.right);
  columns.add(join.right, right.schema, Expression::Kind::RightInput, join.keeps_unmatched);
  const Expr condition = as_condition(bind_in_from(join.condition, "ON", columns, scope_, evaluator_), "ON");
  return {as_of_join(condition, join.keeps_unmatched), {left, right}};
}

Node QueryPlanner::plan(const ast::UnnestJoin& join, const Edge& left, FromColumns& columns) {
  const Expr list = bind_in_from(join.list, "UNNEST", columns, scope_, evaluator_);
  check_is_list(list, "UNNEST");
  columns.add({{}, join.source, join.source.where},
              {{.name = join.column.text, .type = list->type.element(), .where = join.column.where}},
              Expression::Kind::Result, true);
  return {Unnest{{list}, join.keeps_unmatched}, {left}};
}

NodeId QueryPlanner::add_join(Node join, FromColumns& columns, const Location& where) {
  set_outputs(join, columns.collapse(where), where);
  return graph_.add(std::move(join), step_);
}

NodeId QueryPlanner::add_last(Node node, const Location& where) {
  std::optional<Node> unnest = split_unnest(node, where);
  const NodeId id = graph_.add(std::move(node), step_);
  if (!unnest) return id;
  unnest->inputs = {graph_.edge_from(id)};
  return graph_.add(std::move(*unnest), step_);
}

NodeId QueryPlanner::plan(const ast::Select& select) {
  Edge rows = plan(select.from);
  FromColumns columns;
  columns.add(select.from, rows.schema, Expression::Kind::Input, false);
  std::optional<Node> join;
  for (const auto& syntax : select.joins) {
    if (join) rows = graph_.edge_from(add_join(std::move(*join), columns, select.where));
    join = std::visit([&](const auto& kind) { return plan(kind, rows, columns); }, syntax);
  }

  BoundSelect bound = bind_select(select, columns, scope_, evaluator_);
  if (join && !bound.is_grouped && bound.frames.empty()) {
    join->condition = bound.filter;
    set_outputs(*join, bound.outputs, select.where);
    return add_last(std::move(*join), select.where);
  }
  if (join) {
    rows = graph_.edge_from(add_join(std::move(*join), columns, select.where));
    bound = bind_select(select, columns, scope_, evaluator_);
  }
  for (Node& stage : select_stages(std::move(bound), select.where)) {
    stage.inputs = {rows};
    rows = graph_.edge_from(add_last(std::move(stage), select.where));
  }
  return rows.from;
}

void check_distinct_names(const QueryResult& result) {
  std::set<std::string_view> seen;
  for (const auto& [name, where] : result.columns) {
    if (seen.insert(name).second) continue;
    fail_at(where, fmt::format("the result has two columns called '{}'", name),
            "rename one with AS, or leave it out with * EXCLUDE");
  }
}

}  // namespace weir::plan
