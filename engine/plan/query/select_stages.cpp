#include "plan/query/select_stages.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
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
  }
}

Expr result_of(const Expr& call, std::size_t index) {
  return supplied(call->where, Kind::Result, index,
                  {"", call->type, call->aggregate == AggregateKind::Count});
}

Node group_stage(BoundSelect& select) {
  std::vector<Expr> calls;
  const Replacement over_groups = [&](const Expr& part) -> Expr {
    const auto key =
        std::ranges::find_if(select.keys, [&](const Expr& listed) { return same(listed, part); });
    if (key != select.keys.end() && part->kind != Kind::Literal) {
      return supplied(part->where, Kind::Key, key - select.keys.begin(), {"", part->type});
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
    return supplied(part->where, Kind::Input, intern(needed, part), {"", part->type});
  });
  set_intermediate_outputs(group, needed, where);
}

Node over_stage(BoundSelect& select) {
  std::vector<std::vector<Expr>> calls(select.frames.size());
  rewrite_late_clauses(select, [&](const Expr& part) -> Expr {
    if (part->kind != Kind::WindowAggregate) return nullptr;
    intern(calls[part->index], part);
    return part;
  });
  rewrite_late_clauses(select, [&](const Expr& part) -> Expr {
    if (part->kind != Kind::WindowAggregate) return nullptr;
    std::size_t index = intern(calls[part->index], part);
    for (std::size_t frame = 0; frame < part->index; ++frame) index += calls[frame].size();
    return result_of(part, index);
  });
  Over over{select.filter, select.frames};
  for (std::size_t i = 0; i < calls.size(); ++i) {
    std::ranges::transform(calls[i], std::back_inserter(over.frames[i].aggregates), Aggregate::of);
  }
  return {.operation = std::move(over), .condition = select.qualify};
}

// Builds the node that applies ORDER BY and LIMIT to the rows of `before`. A literal output is kept as a
// literal instead of read from a column, so that it is still exact when it is combined with a decimal.
Node top_n_stage(const BoundSelect& select, const Node& before, const Location& where) {
  std::vector<NamedExpr> outputs(select.outputs.begin(),
                                 select.outputs.end() - std::ssize(select.top_n->order));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Expr& value = outputs[i].value;
    if (!value->is_made_of_literals()) value = supplied(value->where, Kind::Input, i, before.schema[i]);
  }
  Node node{*select.top_n};
  set_outputs(node, outputs, where);
  return node;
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
  if (select.top_n) stages.push_back(top_n_stage(select, stages.back(), where));
  return stages;
}

}  // namespace weir::plan
