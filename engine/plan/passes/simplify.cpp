#include "plan/passes/simplify.hpp"

#include <algorithm>

#include "plan/passes/run_order.hpp"
#include "plan/projection.hpp"
#include "schema/row_layout.hpp"

namespace weir::plan {
namespace {

// Whether a node must be kept even if no edge reads it: a native module may have side effects, and no edge
// joins the two ends of a DELAY.
bool has_effects(const Node& node) {
  return node.match(
      [](AnyOf<Delay, DelayIntake, NativeInstance>) { return true; },
      [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, Group, TopN, Over, AsOfJoin, IntervalJoin,
               Ticks, RowPattern, Unnest, TableJoin, TableInsert, TableUpdate, TableContents, TableChanges,
               TableRows, TableGroups, NativeOutput>) { return false; });
}

std::vector<bool> root_nodes(const Plan& plan) {
  std::vector<bool> is_wanted;
  for (const Node& node : plan.nodes) is_wanted.push_back(has_effects(node));
  for (const Stream& stream : plan.streams) is_wanted[stream.node] = true;
  return is_wanted;
}

// A reader counts only if it is a root node or leads to one. A module's unused view of its own input does
// not.
std::vector<bool> nodes_with_readers(const Plan& plan) {
  const std::vector<bool> is_wanted = root_nodes(plan);
  std::vector<bool> is_read(plan.nodes.size());
  for (NodeId id = plan.nodes.size(); id-- > 0;) {
    if (!is_wanted[id] && !is_read[id]) continue;
    for (const Edge& edge : plan.nodes[id].inputs) is_read[edge.from] = true;
  }
  return is_read;
}

// This must run before a stream's readers are moved to its writer, which could make them vanish.
void mark_queried_faults(Plan& plan) {
  const std::vector<bool> is_read = nodes_with_readers(plan);
  for (const Stream& stream : plan.streams) {
    if (!is_read[stream.node]) continue;
    for (const Edge& writer : plan.nodes[stream.node].inputs) {
      auto& operation = plan.nodes[writer.from].operation;
      if (auto* external_input = std::get_if<ExternalInput>(&operation)) external_input->is_queried = true;
      if (auto* guard = std::get_if<ConstraintGuard>(&operation)) guard->is_queried = true;
    }
  }
}

// If the node only selects parts of its one input, returns those parts.
std::optional<std::vector<std::size_t>> picked_columns(const Node& node) {
  if (node.inputs.size() != 1) return std::nullopt;
  if (node.as<Union>() != nullptr) return node.inputs.front().picks;
  if (node.as<Select>() == nullptr || node.condition) return std::nullopt;
  std::vector<std::size_t> picks;
  for (const Expr& output : node.outputs) {
    const auto parts = picked_parts(output, node.inputs.front());
    if (!parts) return std::nullopt;
    picks.insert(picks.end(), parts->begin(), parts->end());
  }
  return picks;
}

}  // namespace

void simplify(Plan& plan) {
  mark_queried_faults(plan);
  for (Node& node : plan.nodes) {
    // A Union of several writers keeps its edges: the writers must agree on the row layout, and each keeps
    // its own turn in the run order.
    if (node.as<Union>() != nullptr && node.inputs.size() > 1) continue;
    for (Edge& edge : node.inputs) {
      const Node& read = plan.nodes[edge.from];
      const auto picks = picked_columns(read);
      if (!picks) continue;
      for (std::size_t& pick : edge.picks) pick = pick == kGrouping ? pick : (*picks)[pick];
      edge.from = read.inputs.front().from;
    }
  }

  const std::vector<bool> is_wanted = root_nodes(plan);
  const std::vector<bool> is_read = nodes_with_readers(plan);
  std::vector<NodeId> kept;
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (is_wanted[id] || is_read[id]) kept.push_back(id);
  }
  renumber_nodes(plan, kept);
}

}  // namespace weir::plan
