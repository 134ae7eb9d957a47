#include "plan/passes/dataflow.hpp"

#include <algorithm>
#include <map>

namespace weir::plan {

NodeId errors_node(const Plan& plan) {
  const auto is_errors = [](const Node& node) {
    return node.is<ExternalInput>() && node.as<ExternalInput>()->of == ExternalInput::Of::Errors;
  };
  return std::ranges::find_if(plan.nodes, is_errors) - plan.nodes.begin();
}

std::vector<std::vector<NodeId>> readers_of_nodes(const Plan& plan) {
  std::vector<std::vector<NodeId>> readers(plan.nodes.size());
  std::map<std::size_t, NodeId> delays;
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    for (const Edge& edge : plan.nodes[id].inputs) readers[edge.from].push_back(id);
    if (const auto* delay = plan.nodes[id].as<Delay>()) delays[delay->id] = id;
  }
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (const auto* intake = plan.nodes[id].as<DelayIntake>()) readers[id].push_back(delays.at(intake->id));
  }
  return readers;
}

std::vector<bool> reached_from(const std::vector<std::vector<NodeId>>& readers, std::vector<NodeId> first) {
  std::vector<bool> is_reached(readers.size());
  while (!first.empty()) {
    const NodeId id = first.back();
    first.pop_back();
    if (!is_reached[id]) first.insert(first.end(), readers[id].begin(), readers[id].end());
    is_reached[id] = true;
  }
  return is_reached;
}

std::vector<bool> nodes_fed_by(const Plan& plan, const std::vector<InputId>& inputs) {
  std::vector<NodeId> first;
  bool moves_clock = false;
  for (const InputId id : inputs) {
    const Input& input = plan.inputs[id];
    first.insert(first.end(), {input.rows, input.rejects});
    moves_clock = moves_clock || input.time_column;
  }
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (moves_clock && plan.nodes[id].is<Ticks>()) first.push_back(id);
  }
  if (!inputs.empty()) first.push_back(errors_node(plan));
  return reached_from(readers_of_nodes(plan), std::move(first));
}

}  // namespace weir::plan
