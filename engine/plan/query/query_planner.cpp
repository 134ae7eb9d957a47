#include "plan/query/query_planner.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/expressions/nested_typing.hpp"
#include "plan/expressions/schema_resolver.hpp"
#include "plan/expressions/wall_times.hpp"
#include "plan/query/select_stages.hpp"
#include "plan/query/unnesting.hpp"
#include "plan/table/table_lookup.hpp"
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
  if (known.size() > kMaxColumns)
    fail_at(where, fmt::format("these rows are too wide: the limit is {}", counted(kMaxColumns, "column")));
  for (const QueryResult::Branch& branch : more.branches) {
    auto& outputs = result.branches.emplace_back(branch.node).outputs;
    outputs.resize(known.size());
    for (std::size_t i = 0; i < more.columns.size(); ++i)
      outputs[known[more.columns[i].text]] = branch.outputs[i];
  }
}

// Moves WHERE into the join's lookup, so that `CROSS JOIN t WHERE t.k = k` reads no more rows than `JOIN t ON
// t.k = k`. Clears `filter` if it is moved.
void look_up_by_filter(Plan& plan, TableJoin& join, Expr& filter) {
  if (!filter || join.keeps_unmatched || !join.lookup.values.empty()) return;
  std::vector<Expr> parts{join.lookup.precondition, join.lookup.rest, filter};
  std::erase(parts, nullptr);
  join.lookup = plan_lookup(plan, join.lookup.table, call(filter->where, Function::And, Type::Bool, parts));
  filter = nullptr;
}

bool keeps_idle_keys(const Node& node) {
  return node.match(
      [](const Group& group) { return !group.window || group.window->kind == GroupWindow::Kind::Count; },
      [](const RowPattern& pattern) { return !pattern.within || pattern.remembers_keys(); },
      [](const Over& over) {
        return std::ranges::any_of(
            over.frames, [](const Frame& frame) { return frame.extent != ast::Window::Extent::Range; });
      },
      [](const AsOfJoin&) { return true; },
      [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, TopN, IntervalJoin, Delay, DelayIntake, Ticks,
               Unnest, TableJoin, TableInsert, TableUpdate, TableContents, TableChanges, TableRows,
               TableGroups, NativeInstance, NativeOutput>) { return false; });
}

}  // namespace

NodeId QueryPlanner::add(Node node) {
  if (expiry_ && keeps_idle_keys(node)) {
    const auto lags_by_time = [](const Frame& frame) {
      return frame.gap != 0 && frame.extent == ast::Window::Extent::Unbounded;
    };
    if (node.is<Over>() && std::ranges::any_of(node.as<Over>()->frames, lags_by_time))
      fail_unsupported(expiry_->where,
                       "EXPIRE AFTER with an unbounded RANGE that ends before the current row",
                       "give the RANGE a start");
    node.expiry = expiry_->length;
    node.expiry_at = expiry_->where;
    expiry_->is_used = true;
  }
  return graph_.add(std::move(node), statement_);
}

QueryResult QueryPlanner::plan(const ast::Query& query) {
  if (!query.expire_after) return plan_branches(query);
  const ast::Expression& length = *query.expire_after;
  std::optional<Expiry> own;
  if (!is_null(constants().constant(length, Type::Interval, "EXPIRE AFTER")))
    own = Expiry{constants().amount(length, Type::Interval, 0, "EXPIRE AFTER"), length.where};
  const auto outer = std::exchange(expiry_, own);
  QueryResult result = plan_branches(query);
  own = std::exchange(expiry_, outer);
  if (own && !own->is_used) {
    warnings_.warning(length.where, "EXPIRE AFTER has nothing to drop in this query",
                      "it is for running groups, ROWS and unbounded frames, as-of joins, patterns, and "
                      "TUMBLE by rows or volume");
  }
  return result;
}

QueryResult QueryPlanner::plan_branches(const ast::Query& query) {
  const auto outer_names = query.with.empty() ? std::nullopt : std::optional(named_rows_);
  std::set<std::string_view> seen;
  for (const ast::Query::Cte& named : query.with) {
    if (!seen.insert(named.name.text).second)
      fail_at(named.name.where, fmt::format("'{}' stands twice in WITH", named.name.text));
    named_rows_[named.name.text] =
        as_own_statement([&] { return plan_subquery(*named.query, named.columns); });
  }
  QueryResult result = plan(query.branches.front());
  for (const ast::Query::Branch& branch : std::span(query.branches).subspan(1))
    (branch.by_name ? unite_by_name : unite_by_position)(result, plan(branch), branch.where);
  for (QueryResult::Branch& branch : result.branches) branch.outputs.resize(result.columns.size());
  if (outer_names) named_rows_ = *outer_names;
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
                              .type = exact_if_decimal(value, decimal)->type,
                              .where = declaration_of(value)},
                             value->where,
                             [&](const Type& wanted) { return conversion_hint(value, wanted); });
  }
  Field field = merger.fields().front();
  field.type = column_type(field.type, values.front()->where);
  return filled_with(values, std::move(field));
}

Schema QueryPlanner::common_schema(const QueryResult& result) {
  Schema schema;
  for (std::size_t i = 0; i < result.columns.size(); ++i) schema.push_back(common_field(result, i));
  return schema;
}

void QueryPlanner::connect(const QueryResult& result, NodeId union_node,
                           const std::vector<std::optional<std::size_t>>& columns, const std::string& name) {
  for (const QueryResult::Branch& branch : result.branches) {
    Node& node = graph_.node(branch.node);
    fit_outputs(node, values_for(branch, node.outputs, columns), graph_.node(union_node).schema, name);
    graph_.connect(branch.node, union_node);
  }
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
  if (const auto* top_n = graph_.node(rows.from).as<TopN>();
      top_n != nullptr && top_n->scope == TopN::Scope::Stream)
    make_final(rows.from);
  return rows.from;
}

// Running results cannot be sorted or counted off. Those on the right of a join, or before a window, are
// inputs to something else, and stay as they are.
void QueryPlanner::make_final(NodeId top_n) {
  TopN& own = std::get<TopN>(graph_.node(top_n).operation);
  std::set<NodeId> seen;
  for (std::vector<NodeId> pending{graph_.node(top_n).inputs.front().from}; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (id < first_node_ || !seen.insert(id).second) continue;
    Node& node = graph_.node(id);
    if (auto* group = std::get_if<Group>(&node.operation)) {
      own.is_of_groups = true;
      if (group->window) continue;
      group->window = {GroupWindow::Kind::Bucket, own.where};
    }
    if (auto* over = std::get_if<Over>(&node.operation)) over->is_sorted_later |= !own.order.empty();
    if (!node.is<Select, Union, Group, Over, TableJoin, Unnest>()) continue;
    for (const Edge& edge : node.inputs) pending.push_back(edge.from);
  }
}

NodeId QueryPlanner::plan(const ast::Select& select, const TableView& table) {
  if (!select.joins.empty())
    fail_at(select.from.where, "a query over a table takes no join",
            "put the stream first: FROM Stream JOIN Table ON ...");
  const Plan& plan = graph_.plan();
  FromColumns columns;
  columns.add(select.from, table.schema, table.columns(plan, Expression::Kind::Input, select.from.where));
  BoundSelect bound =
      bind_select(select, columns, scope_, evaluator_, plan.tables[table.table].key_columns());
  if (bound.window || (!bound.is_grouped && !bound.frames.empty())) {
    fail_at(bound.window ? bound.window->where : bound.frames.front().where,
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
  const NodeId first_source = rows.from;
  FromColumns columns;
  columns.add(select.from, rows.schema, Expression::Kind::Input);
  std::optional<Node> join;
  for (const auto& syntax : select.joins) {
    if (join) rows = graph_.edge_from(add_join(std::move(*join), columns, select.where));
    join = std::visit([&](const auto& kind) { return plan(kind, rows, columns); }, syntax);
  }

  for (const Subquery& subquery : subqueries_of(select)) {
    if (join) rows = graph_.edge_from(add_join(*std::exchange(join, std::nullopt), columns, select.where));
    rows = plan(subquery, rows, columns);
  }

  BoundSelect bound = bind_select(select, columns, scope_, evaluator_);
  if (bound.is_grouped && (!bound.window || bound.window->is_by_completion()) &&
      is_over_table(first_source)) {
    fail_unsupported(
        select.from.where, "an aggregate over a subquery of a table",
        "aggregate the table itself; to count every version of its rows, name the subquery as a stream");
  }

  if (bound.window && bound.window->kind == GroupWindow::Kind::Hop &&
      bound.window->length < bound.window->cadence.periods.length)
    warnings_.warning(bound.window->where, "the step is longer than the size, so some rows are in no window",
                      "it is HOP(size, step)");
  if (auto* table_join = join ? std::get_if<TableJoin>(&join->operation) : nullptr)
    look_up_by_filter(graph_.plan(), *table_join, bound.filter);
  if (join && !bound.is_grouped && bound.frames.empty() && !bound.is_distinct && !bound.top_n) {
    join->condition = bound.filter;
    set_outputs(*join, bound.outputs, select.where);
    return add_last(std::move(*join), select.where);
  }
  if (join) {
    rows = graph_.edge_from(add_join(std::move(*join), columns, select.where));
    bound = bind_select(select, columns, scope_, evaluator_);
  }
  if (bound.top_n && !bound.is_grouped && is_over_table(first_source))
    bound.top_n->scope = TopN::Scope::Table;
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
