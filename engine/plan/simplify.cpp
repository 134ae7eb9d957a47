#include "plan/simplify.hpp"

#include <algorithm>

#include "plan/run_order.hpp"

namespace weir::plan {
namespace {

// Done before the readers of a stream are moved to its writer, where they could vanish.
void mark_queried_faults(Plan& plan) {
  for (const Node& reader : plan.nodes) {
    for (const Edge& stream : reader.inputs) {
      for (const Edge& writer : plan.nodes[stream.from].inputs) {
        auto& operation = plan.nodes[writer.from].operation;
        if (auto* entrance = std::get_if<Entrance>(&operation)) entrance->is_queried = true;
        if (auto* screen = std::get_if<NullScreen>(&operation)) screen->is_queried = true;
      }
    }
  }
}

// The columns of its one input that the node passes on, if it does nothing else.
std::optional<std::vector<std::size_t>> picked_columns(const Node& node) {
  if (node.inputs.size() != 1) return std::nullopt;
  const std::vector<std::size_t>& input_picks = node.inputs.front().picks;
  if (node.as<Confluence>() != nullptr) return input_picks;
  if (node.as<Select>() == nullptr || node.condition) return std::nullopt;
  std::vector<std::size_t> picks;
  for (const Expr& output : node.outputs) {
    if (output->kind != Expression::Kind::Input) return std::nullopt;
    picks.push_back(input_picks[output->index]);
  }
  return picks;
}

}  // namespace

void simplify(Plan& plan) {
  mark_queried_faults(plan);
  for (Node& node : plan.nodes) {
    // Writers of a shared stream must agree on the layout, and each keeps its own turn.
    if (node.as<Confluence>() != nullptr && node.inputs.size() > 1) continue;
    for (Edge& edge : node.inputs) {
      const Node& read = plan.nodes[edge.from];
      const auto picks = picked_columns(read);
      if (!picks) continue;
      for (std::size_t& pick : edge.picks) pick = (*picks)[pick];
      edge.from = read.inputs.front().from;
    }
  }

  std::vector<bool> is_needed(plan.nodes.size());
  for (const Stream& stream : plan.streams) is_needed[stream.node] = true;
  for (const Node& node : plan.nodes) {
    for (const Edge& edge : node.inputs) is_needed[edge.from] = true;
  }
  std::vector<NodeId> kept;
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (is_needed[id]) kept.push_back(id);
  }
  renumber_nodes(plan, kept);
}

}  // namespace weir::plan
