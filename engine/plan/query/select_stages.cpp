#include "plan/query/select_stages.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/expressions/wall_times.hpp"
#include "plan/graph_builder.hpp"

namespace weir::plan {
namespace {

using Kind = Expression::Kind;
using Replacement = std::function<Expr(const Expr&)>;

// Rewrites the expressions that a SELECT computes after its grouping.
void rewrite_late_clauses(BoundSelect& select, const Replacement& replacement) {
  for (NamedExpr& output : select.outputs) output.value = rewritten(output.value, replacement);
  if (select.qualify) select.qualify = rewritten(select.qualify, replacement);
  for (Frame& frame : select.frames) {
    for (Expr& key : frame.keys) key = rewritten(key, replacement);
    for (Expr& order : frame.orders) order = rewritten(order, replacement);
    if (frame.counted) frame.counted = rewritten(frame.counted, replacement);
  }
}

Expr result_of(const Expr& call, std::size_t index) {
  return supplied(call->where, Kind::Result, index,
                  filled_with({call}, {"", call->type, call->aggregate == AggregateKind::Count}));
}

Node group_stage(BoundSelect& select) {
  std::vector<Expr> calls;
  const Replacement over_groups = [&](const Expr& part) -> Expr {
    const auto key =
        std::ranges::find_if(select.keys, [&](const Expr& listed) { return same(listed, part); });
    if (key != select.keys.end() && part->kind != Kind::Literal) {
      return supplied(part->where, Kind::Key, key - select.keys.begin(),
                      filled_with({part}, {"", part->type}));
    }
    if (part->kind == Kind::Aggregate) return result_of(part, intern(calls, part));
    if (part->kind != Kind::Input) return nullptr;
    fail_at(part->where,
            fmt::format("'{}' is neither in GROUP BY nor inside an aggregate", part->where.text()),
            "add the column to GROUP BY, or take its first() or last()");
  };
  rewrite_late_clauses(select, over_groups);
  const Expr having = select.having ? rewritten(select.having, over_groups) : nullptr;
  Group group{std::exchange(select.filter, nullptr), select.keys, {}, select.window};
  if (group.window && group.window->is_full)
    group.window->is_full = rewritten(group.window->is_full, over_groups);
  std::ranges::transform(calls, std::back_inserter(group.aggregates), Aggregate::of);
  return {.operation = std::move(group), .condition = having};
}

// Makes the Group emit the values that the window functions after it need, and rewrites those functions to
// read them.
void connect_group_to_over(Node& group, BoundSelect& select, const Location& where) {
  std::vector<Expr> needed;
  rewrite_late_clauses(select, [&](const Expr& part) -> Expr {
    if (!part->arguments.empty() || part->kind == Kind::Literal || part->kind == Kind::Call) return nullptr;
    if (part->kind == Kind::WindowAggregate) return nullptr;
    return supplied(part->where, Kind::Input, intern(needed, part), filled_with({part}, {"", part->type}));
  });
  set_intermediate_outputs(group, needed, where);
}

Node over_stage(BoundSelect& select) {
  std::vector<Expr> calls;
  const Replacement by_result = [&](const Expr& part) -> Expr {
    if (part->kind != Kind::WindowAggregate) return nullptr;
    Expression call = *part;
    for (Expr& argument : call.arguments) argument = rewritten(argument, by_result);
    return result_of(part, intern(calls, make(std::move(call))));
  };
  rewrite_late_clauses(select, by_result);
  Over over{select.filter, select.frames};
  for (const Expr& call : calls) {
    std::vector<Aggregate>& aggregates = over.frames[call->index].aggregates;
    over.results.push_back({call->index, aggregates.size()});
    aggregates.push_back(Aggregate::of(call));
  }
  return {.operation = std::move(over), .condition = select.qualify};
}

// Returns the first `count` outputs, as a later stage reads them from the rows of `before`. A literal is kept
// instead of read from a column, so that it is still exact when it is combined with a decimal.
std::vector<NamedExpr> outputs_after(const Node& before, const BoundSelect& select, std::size_t count) {
  std::vector<NamedExpr> outputs = select.outputs;
  outputs.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    Expr& value = outputs[i].value;
    if (!value->is_made_of_literals() || depends_on_step(value))
      value = supplied(value->where, Kind::Input, i, before.schema[i]);
  }
  return outputs;
}

// DISTINCT is QUALIFY row_number() OVER (PARTITION BY the columns) = 1.
Node distinct_stage(const std::vector<NamedExpr>& columns, const Location& where) {
  Frame frame{.extent = ast::Window::Extent::Unbounded, .where = where};
  for (const NamedExpr& column : columns) {
    if (!column.value->is_made_of_literals()) frame.keys.push_back(column.value);
  }
  frame.aggregates = {{AggregateKind::Count, nullptr, Type::Long, where}};
  const Expr number = supplied(where, Kind::Result, 0, {"", Type::Long, true});
  return {.operation = Over{nullptr, {frame}, {{0, 0}}},
          .condition = call(where, Function::Equal, Type::Bool,
                            {number, literal(where, Type::Long, std::int64_t{1})})};
}

}  // namespace

std::vector<Node> select_stages(BoundSelect select, const Location& where) {
  std::vector<Node> stages;
  if (select.is_grouped) stages.push_back(group_stage(select));
  if (!select.frames.empty()) {
    if (select.is_grouped) connect_group_to_over(stages.back(), select, where);
    stages.push_back(over_stage(select));
  }
  if (stages.empty()) stages.push_back({.operation = Select{}, .condition = select.filter});
  set_outputs(stages.back(), select.outputs, where);
  const std::size_t columns = select.outputs.size() - (select.top_n ? select.top_n->order.size() : 0);
  const auto add_stage = [&](Node stage, std::size_t outputs) {
    set_outputs(stage, outputs_after(stages.back(), select, outputs), where);
    stages.push_back(std::move(stage));
  };
  if (select.is_distinct)
    add_stage(distinct_stage(outputs_after(stages.back(), select, columns), where), select.outputs.size());
  if (select.top_n) add_stage({*select.top_n}, columns);
  return stages;
}

}  // namespace weir::plan
