#include "plan/passes/id_columns.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "plan/passes/dataflow.hpp"
#include "schema/row_layout.hpp"
#include "schema/schema.hpp"

namespace weir::plan {

namespace {

using Parts = std::vector<bool>;

bool has_ids(const Edge& edge, std::size_t first, std::size_t count, const std::vector<Parts>& ids) {
  return std::ranges::any_of(std::span(edge.picks).subspan(first, count), [&](std::size_t pick) {
    return pick < ids[edge.from].size() && ids[edge.from][pick];
  });
}

bool gets_ids(const Node& node, const std::vector<Parts>& ids) {
  return !node.follows_table() && std::ranges::any_of(node.inputs, [&](const Edge& edge) {
    return has_ids(edge, 0, edge.picks.size(), ids);
  });
}

// Keys and results are not traced. A key may be an id wherever the input has one, and so may an element of a
// list, or what a pattern reads.
bool may_be_id(const Expr& value, const Node& node, const std::vector<Parts>& ids) {
  using Kind = Expression::Kind;
  if (value->kind == Kind::Result && node.is<Group, Over>())
    return value->type == Type::Long && node.frame_of_ids();
  if (value->kind == Kind::Key || value->kind == Kind::Result) return gets_ids(node, ids);
  if (value->kind != Kind::Input && value->kind != Kind::RightInput)
    return std::ranges::any_of(value->arguments,
                               [&](const Expr& argument) { return may_be_id(argument, node, ids); });
  const std::size_t side = value->kind == Kind::Input ? 0 : 1;
  if (side >= node.inputs.size() || node.is<RowPattern>())
    return node.is<RowPattern>() && gets_ids(node, ids);
  const Edge& edge = node.inputs[side];
  return has_ids(edge, count_parts(edge.schema, value->index), value->type.parts(), ids);
}

Parts id_parts_of(const Node& node, const std::vector<Parts>& ids) {
  if (node.follows_table() || node.is<TableInsert, TableUpdate, ConstraintGuard>() ||
      (!node.frame_of_ids() && !gets_ids(node, ids)))
    return {};
  Parts parts;
  for (const Expr& output : node.outputs)
    parts.insert(parts.end(), output->type.parts(), may_be_id(output, node, ids));
  if (!node.is<Union>()) return parts;
  parts.resize(node.inputs.front().picks.size());
  for (std::size_t i = 0; i < parts.size(); ++i)
    parts[i] = std::ranges::any_of(node.inputs, [&](const Edge& edge) { return has_ids(edge, i, 1, ids); });
  return parts;
}

}  // namespace

// A DELAY may come before its intake, so the pass is repeated until nothing changes.
std::vector<bool> nodes_that_get_ids(const Plan& plan) {
  const std::vector<std::vector<NodeId>> readers = readers_of_nodes(plan);
  std::set<std::size_t> counting_statements;
  std::vector<Parts> ids(plan.nodes.size());
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (NodeId id = 0; id < plan.nodes.size(); ++id) {
      const Node& node = plan.nodes[id];
      if (node.frame_of_ids()) counting_statements.insert(node.statement_number);
      if (node.is<Delay>()) continue;
      const NodeId publisher = node.is<DelayIntake>() ? readers[id].back() : id;
      const Parts parts = id_parts_of(node, ids);
      has_changed = std::exchange(ids[publisher], parts) != parts || has_changed;
    }
  }
  std::vector<bool> gets(plan.nodes.size());
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    const Node& node = plan.nodes[id];
    gets[id] = !counting_statements.contains(node.statement_number) &&
               (node.is<Delay>() ? std::ranges::count(ids[id], true) != 0 : gets_ids(node, ids));
  }
  return gets;
}

}  // namespace weir::plan
