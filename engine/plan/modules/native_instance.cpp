#include "plan/modules/native_instance.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "plan/captures.hpp"

namespace weir::plan {
namespace {

bool is_read_by(std::span<const Node> nodes, NodeId stream) {
  return std::ranges::any_of(nodes, [&](const Node& node) {
    return std::ranges::find(node.inputs, stream, &Edge::from) != node.inputs.end();
  });
}

// The module's C++ may write any value, so a projection after it checks the stream's constraints.
void add_output(GraphBuilder& graph, NodeId instance, std::size_t index, NodeId stream,
                const StatementInfo& statement) {
  const Schema declared = graph.node(stream).schema;
  Schema written;
  std::ranges::transform(declared, std::back_inserter(written), unconstrained);
  const NodeId output = graph.add({NativeOutput{index}, {{instance, {}, {}}}, std::move(written)}, statement);
  const NodeId check = graph.add(projection_of(graph.edge_from(output), statement.where), statement);
  fit_outputs(graph.node(check), std::vector(graph.node(check).outputs), declared, graph.node(stream).target);
  graph.connect(check, stream);
}

}  // namespace

void add_native_instance(GraphBuilder& graph, const ModuleFile& module, const ModuleScope& scope,
                         const Location& loaded_at, NodeId first_node) {
  NativeInstance instance{module.native};
  for (const std::string& name : scope.parameter_names())
    instance.parameters.emplace(name, scope.parameter({name, loaded_at}));
  std::vector<Edge> inputs;
  std::vector<NodeId> outputs;
  for (const ast::Statement& statement : module.statements) {
    const auto* stream = std::get_if<ast::CreateStream>(&statement.body);
    if (stream == nullptr || stream->query) continue;
    const NodeId rows = scope.find_stream(stream->name.text)->rows;
    if (stream->role == ast::StreamRole::Input) {
      instance.inputs.push_back(
          {stream->name.text, is_read_by(std::span(graph.plan().nodes).subspan(first_node), rows)});
      inputs.push_back(graph.edge_from(rows));
    } else if (!has_capture(graph.node(rows).schema)) {
      instance.outputs.push_back({stream->name.text, graph.node(rows).schema});
      outputs.push_back(rows);
    } else if (graph.node(rows).inputs.empty()) {
      fail_at(stream->name.where, fmt::format("C++ cannot write {}, as it has a capture", stream->name.text));
    }
  }
  const std::string& prefix = scope.prefix();
  const StatementInfo statement = graph.new_statement(prefix.substr(0, prefix.size() - 1), loaded_at);
  const NodeId node = graph.add({std::move(instance), std::move(inputs)}, statement);
  for (std::size_t i = 0; i < outputs.size(); ++i) add_output(graph, node, i, outputs[i], statement);
}

}  // namespace weir::plan
