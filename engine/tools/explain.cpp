#include "tools/explain.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/operator_text.hpp"
#include "project/executor.hpp"

namespace weir::tools {
namespace {

std::string streams_text(const plan::Plan& plan) {
  std::string text;
  for (plan::StreamId id = 0; id < plan.streams.size(); ++id) {
    text += fmt::format("    {}  {}", plan.uri_of(id), role_text(plan.streams[id].role));
    std::vector<std::string> columns;
    for (const Field& field : plan.schema_of(id)) columns.push_back(field.name + " " + field.type.name());
    const plan::Stream::Role role = plan.streams[id].role;
    if (role != plan::Stream::Role::Faults && role != plan::Stream::Role::Changes)
      text += fmt::format(" ({})", joined(columns));
    text += '\n';
  }
  return text;
}

bool loads_table(const plan::Plan& plan, plan::NodeId external_input) {
  const auto input = std::ranges::find(plan.inputs, external_input, &plan::Input::rows);
  return input != plan.inputs.end() && plan.streams[input->stream].role == plan::Stream::Role::Table;
}

// Nodes that cost nothing while unused are hidden: the union of a stream with one writer, the nodes that emit
// bad rows and table changes, and those that load a table from outside.
bool is_shown(const plan::Plan& plan, plan::NodeId id) {
  const plan::Node& node = plan.nodes[id];
  if (node.as<plan::TableChanges>() != nullptr || loads_table(plan, id)) return false;
  if (node.as<plan::TableInsert>() != nullptr) return !loads_table(plan, node.inputs.front().from);
  if (const auto* external_input = node.as<plan::ExternalInput>())
    return external_input->of == plan::ExternalInput::Of::Rows || external_input->is_queried;
  return node.as<plan::Union>() == nullptr || node.inputs.size() > 1;
}

// For each node, the nodes whose pipelines it is compiled into. Each node that is in no other's starts one.
std::vector<std::vector<plan::NodeId>> pipelines_of_nodes(const Executor& executor) {
  const plan::Plan& plan = executor.plan();
  std::vector<std::vector<plan::NodeId>> pipelines(plan.nodes.size());
  for (plan::NodeId id = 0; id < plan.nodes.size() && executor.options().kernels != ir::BackendKind::Plain;
       ++id) {
    const auto* group = plan.nodes[id].as<plan::Group>();
    if (!is_shown(plan, id) || (!pipelines[id].empty() && (group == nullptr || !group->window))) continue;
    const bool has_one_row = plan.nodes[id].is<plan::ExternalInput, plan::Delay, plan::Ticks>();
    const Schedule schedule =
        executor.graph().schedule_from(id, has_one_row ? Schedule::Extent::Whole : Schedule::Extent::Chain);
    for (const Schedule::Step& step : schedule.steps) {
      std::vector<plan::NodeId>& found = pipelines[step.inlet->rank];
      if (step.is_inlined && (found.empty() || found.back() != id)) found.push_back(id);
    }
  }
  return pipelines;
}

std::string operators_text(const Executor& executor) {
  const plan::Plan& plan = executor.plan();
  const std::vector<std::vector<plan::NodeId>> pipelines = pipelines_of_nodes(executor);
  const bool is_native = executor.has_native_kernels();
  std::vector<std::string> names;
  std::size_t shown = 0;
  std::map<const SharedKeys*, plan::NodeId> first_users;
  std::string text;
  for (const plan::Node& node : plan.nodes) {
    const plan::NodeId id = names.size();
    const bool is_listed = is_shown(plan, id);
    names.push_back(is_listed ? fmt::format("#{}", ++shown) : node.target);
    if (!is_listed) continue;
    const auto [action, state] = describe_operator(node, plan, plan::GivenConstants::Shown);
    std::vector<std::string> inputs;
    for (const plan::Edge& edge : node.inputs) {
      if (node.as<plan::TableContents>() == nullptr || is_shown(plan, edge.from))
        inputs.push_back(names[edge.from]);
    }
    text += fmt::format("    {} {}: {}{}{}{}\n", names.back(), node.target, action,
                        inputs.empty() ? "" : ", from ", joined(inputs, " and "),
                        node.statement.file ? fmt::format(" ({})", node.statement.file_and_line()) : "");
    if (!state.empty()) text += fmt::format("       state: {}\n", state);
    std::set<std::string> sharers;
    for (const SharedKeys* keys : executor.graph().keys_of(id)) {
      if (const plan::NodeId first = first_users.try_emplace(keys, id).first->second; first != id)
        sharers.insert(names[first]);
    }
    if (!sharers.empty())
      text += fmt::format("       keys: in the hash table of {}\n",
                          joined({sharers.begin(), sharers.end()}, " and "));
    if (node.is<plan::ExternalInput, plan::Union, plan::TableContents, plan::NativeInstance,
                plan::NativeOutput>())
      continue;
    std::vector<std::string> heads;
    for (const plan::NodeId head : pipelines[id]) heads.push_back(names[head]);
    text += fmt::format("       kernels: {}{}{}\n", is_native ? "native" : "interpreted",
                        heads.empty() ? "" : ", in the pipeline of ", joined(heads, " and of "));
  }
  return text;
}

std::string dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c == '&' ? "&amp;" : std::string(1, c);
  }
  return quoted + '"';
}

std::string dot_cluster(const plan::Plan& plan, ProjectId project) {
  std::string text =
      fmt::format("  subgraph cluster_{} {{\n    label={};\n", project, dot_string(plan.project));
  std::vector<std::string> uris(plan.nodes.size());
  for (plan::StreamId id = 0; id < plan.streams.size(); ++id) uris[plan.streams[id].node] = plan.uri_of(id);
  for (plan::NodeId id = 0; id < plan.nodes.size(); ++id) {
    const plan::Node& node = plan.nodes[id];
    text += fmt::format(
        "    n{}_{} [shape={}, label={}];\n", project, id, uris[id].empty() ? "box" : "ellipse",
        dot_string(uris[id].empty() ? describe_operator(node, plan, plan::GivenConstants::Shown).action
                                    : uris[id]));
    for (const plan::Edge& edge : node.inputs)
      text += fmt::format("    n{0}_{1} -> n{0}_{2};\n", project, edge.from, id);
  }
  return text + "  }\n";
}

}  // namespace

std::string explain_as_text(const Topology& topology, Log& log) {
  std::string text;
  for (const auto& [plan, settings, code, spread] : topology.projects) {
    text +=
        fmt::format("project {}\n  streams\n{}  operators, in the order in which they run\n{}", plan->project,
                    streams_text(*plan), operators_text(Executor(plan, settings.executor, log)));
  }
  if (!topology.bindings.empty()) text += "bindings across projects\n";
  for (const Binding& binding : topology.bindings) text += fmt::format("  {}\n", topology.describe(binding));
  return text;
}

std::string explain_as_dot(const Topology& topology) {
  std::string text = "digraph weir {\n  rankdir=LR;\n";
  for (ProjectId id = 0; id < topology.projects.size(); ++id) text += dot_cluster(topology.plan(id), id);
  for (const Binding& binding : topology.bindings) {
    text += fmt::format("  n{}_{} -> n{}_{} [style=dashed, label={}];\n", binding.publisher,
                        topology.plan(binding.publisher).streams[binding.stream].node, binding.subscriber,
                        topology.plan(binding.subscriber).inputs[binding.input].rows,
                        dot_string(binding.columns.changes()));
  }
  return text + "}\n";
}

}  // namespace weir::tools
