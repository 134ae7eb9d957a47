#include "plan/query_planner.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/conversions.hpp"
#include "plan/join_condition.hpp"
#include "plan/nested_typing.hpp"
#include "plan/schema_resolver.hpp"
#include "plan/select_stages.hpp"
#include "plan/table_lookup.hpp"
#include "plan/typing.hpp"
#include "plan/unnesting.hpp"
#include "schema/row_mapper.hpp"

namespace weir::plan {
namespace {

ast::Expression column_named(const ast::Name& name) {
  return {.kind = ast::Expression::Kind::Column, .where = name.where, .name = name.text};
}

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

// So that `CROSS JOIN t WHERE t.k = k` reads no more rows than `JOIN t ON t.k = k`. Empties a filter that it
// takes.
void look_up_by_filter(Plan& plan, TableJoin& join, Expr& filter) {
  if (!filter || join.keeps_unmatched || !join.lookup.values.empty()) return;
  std::vector<Expr> parts{join.lookup.precondition, join.lookup.rest, filter};
  std::erase(parts, nullptr);
  join.lookup = plan_lookup(plan, join.lookup.table, call(filter->where, Function::And, Type::Bool, parts));
  filter = nullptr;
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
  for (const QueryResult::Branch& branch : result.branches) {
    Node& node = graph_.node(branch.node);
    fit_outputs(node, values_for(branch, node.outputs, columns), graph_.node(confluence).schema, name);
    graph_.connect(branch.node, confluence);
  }
}

const TableView* QueryPlanner::table_in(const ast::Source& source) const {
  const auto* path = std::get_if<ast::Path>(&source.rows);
  return path != nullptr ? scope_.find_table(*path) : nullptr;
}

bool QueryPlanner::is_query_over_table(const ast::Source& source) const {
  const auto* query = std::get_if<std::shared_ptr<const ast::Query>>(&source.rows);
  return query != nullptr && std::ranges::any_of((*query)->branches, [&](const ast::Query::Branch& branch) {
           const auto* select = std::get_if<ast::Select>(&branch.rows);
           if (select == nullptr)
             return is_query_over_table(
                 {std::get<std::shared_ptr<const ast::Query>>(branch.rows), {}, branch.where});
           return table_in(select->from) != nullptr || is_query_over_table(select->from);
         });
}

Edge QueryPlanner::plan(const ast::Source& source) {
  if (const auto* path = std::get_if<ast::Path>(&source.rows))
    return graph_.edge_from(scope_.stream(*path).rows);
  if (const auto* changes = std::get_if<ast::Changes>(&source.rows))
    return scope_.table(changes->table).changes(graph_.plan());
  const QueryResult result = plan(*std::get<std::shared_ptr<const ast::Query>>(source.rows));
  const NodeId confluence = add({Confluence{}, {}, common_schema(result)});
  connect(result, confluence, same_columns(result.columns.size()), "the subquery");
  return graph_.edge_from(confluence);
}

Node QueryPlanner::plan(const ast::TableJoin& join, const Edge& left, FromColumns& columns) {
  const TableView* table = table_in(join.right);
  if (table == nullptr) {
    plan(join.right);
    fail_unsupported(join.right.where, "a join of two streams other than ASOF [LEFT] JOIN",
                     "only a table can stand here");
  }
  std::vector<Expr> conditions;
  for (const ast::Name& name : join.shared_columns)
    conditions.push_back(bind_on_rows(column_named(name), "USING", columns, scope_, evaluator_));
  const std::vector<Expr> stored =
      table->columns(graph_.plan(), Expression::Kind::RightInput, join.keeps_unmatched, join.right.where);
  columns.add(join.right, table->schema, stored);
  for (std::size_t i = 0; i < conditions.size(); ++i) {
    const ast::Name& name = join.shared_columns[i];
    conditions[i] =
        compared(name.where, Function::Equal, conditions[i],
                 stored[column_called(name, table->schema, graph_.plan().tables[table->table].name)]);
    columns.hide_in_last({name.text});
  }
  if (join.condition)
    conditions.push_back(
        as_condition(bind_on_rows(*join.condition, "ON", columns, scope_, evaluator_), "ON"));
  const Expr condition = call(join.right.where, Function::And, Type::Bool, conditions);
  return {TableJoin{plan_lookup(graph_.plan(), table->table, condition), join.keeps_unmatched}, {left}};
}

Node QueryPlanner::plan(const ast::AsOfJoin& join, const Edge& left, FromColumns& columns) {
  const Edge right = plan(join.right);
  columns.add(join.right, right.schema, Expression::Kind::RightInput, join.keeps_unmatched);
  const Expr condition = as_condition(bind_on_rows(join.condition, "ON", columns, scope_, evaluator_), "ON");
  return {as_of_join(condition, join.keeps_unmatched), {left, right}};
}

Node QueryPlanner::plan(const ast::UnnestJoin& join, const Edge& left, FromColumns& columns) {
  const Expr list = bind_on_rows(join.list, "UNNEST", columns, scope_, evaluator_);
  check_is_list(list, "UNNEST");
  columns.add({{}, join.source, join.source.where},
              {{.name = join.column.text, .type = list->type.element(), .where = join.column.where}},
              Expression::Kind::Result, true);
  return {Unnest{{list}, join.keeps_unmatched}, {left}};
}

NodeId QueryPlanner::add_join(Node join, FromColumns& columns, const Location& where) {
  set_outputs(join, columns.collapse(where), where);
  return add(std::move(join));
}

NodeId QueryPlanner::add_last(Node node, const Location& where) {
  std::optional<Node> unnest = split_unnest(node, where);
  const NodeId id = add(std::move(node));
  if (!unnest) return id;
  unnest->inputs = {graph_.edge_from(id)};
  return add(std::move(*unnest));
}

NodeId QueryPlanner::add_stages(std::vector<Node> stages, Edge rows, const Location& where) {
  for (Node& stage : stages) {
    stage.inputs = {rows};
    rows = graph_.edge_from(add_last(std::move(stage), where));
  }
  return rows.from;
}

NodeId QueryPlanner::plan(const ast::Select& select, const TableView& table) {
  if (!select.joins.empty())
    fail_at(select.from.where, "a query over a table takes no join",
            "put the stream first: FROM Stream JOIN Table ON ...");
  const Plan& plan = graph_.plan();
  FromColumns columns;
  columns.add(select.from, table.schema,
              table.columns(plan, Expression::Kind::Input, false, select.from.where));
  BoundSelect bound =
      bind_select(select, columns, scope_, evaluator_, plan.tables[table.table].key_columns());
  if (bound.width || (!bound.is_grouped && !bound.frames.empty())) {
    fail_at(bound.width ? bound.width_at : bound.frames.front().where,
            "a table's rows have no time and no order, and so no windows",
            "query CHANGES(table), or the stream that this query gives without the window");
  }
  std::vector<Node> stages = select_stages(std::move(bound), select.where);
  if (const auto* group = stages.front().as<Group>()) {
    stages.front().operation = TableGroups{table.table, *group};
  } else {
    stages.front().operation = TableRows{table.table};
  }
  return add_stages(std::move(stages), graph_.edge_from(plan.contents_of(table.table)), select.where);
}

NodeId QueryPlanner::plan(const ast::Select& select) {
  if (const TableView* table = table_in(select.from)) return plan(select, *table);
  Edge rows = plan(select.from);
  FromColumns columns;
  columns.add(select.from, rows.schema, Expression::Kind::Input, false);
  std::optional<Node> join;
  for (const auto& syntax : select.joins) {
    if (join) rows = graph_.edge_from(add_join(std::move(*join), columns, select.where));
    join = std::visit([&](const auto& kind) { return plan(kind, rows, columns); }, syntax);
  }

  BoundSelect bound = bind_select(select, columns, scope_, evaluator_);
  if (bound.is_grouped && !bound.width && is_query_over_table(select.from)) {
    fail_unsupported(
        select.from.where, "an aggregate over a subquery of a table",
        "aggregate the table itself; to count every version of its rows, name the subquery as a stream");
  }
  if (auto* table_join = join ? std::get_if<TableJoin>(&join->operation) : nullptr)
    look_up_by_filter(graph_.plan(), *table_join, bound.filter);
  if (join && !bound.is_grouped && bound.frames.empty()) {
    join->condition = bound.filter;
    set_outputs(*join, bound.outputs, select.where);
    return add_last(std::move(*join), select.where);
  }
  if (join) {
    rows = graph_.edge_from(add_join(std::move(*join), columns, select.where));
    bound = bind_select(select, columns, scope_, evaluator_);
  }
  return add_stages(select_stages(std::move(bound), select.where), rows, select.where);
}

std::vector<Expr> values_for(const QueryResult::Branch& branch, const std::vector<Expr>& outputs,
                             const std::vector<std::optional<std::size_t>>& columns) {
  std::vector<Expr> values;
  for (const auto& column : columns) {
    const auto output = column ? branch.outputs[*column] : std::nullopt;
    values.push_back(output   ? outputs[*output]
                     : column ? literal(outputs.front()->where, Type::Null, {})
                              : nullptr);
  }
  return values;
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
