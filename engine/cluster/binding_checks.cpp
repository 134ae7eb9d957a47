#include "cluster/binding_checks.hpp"

#include <fmt/core.h>

#include "cluster/settings.hpp"

namespace weir::cluster {
namespace {

// Refuses `late = "reject"` for a broadcast input, as each partition judges lateness by its own clock.
void check_late_policy(const CompiledProject& project, plan::InputId input) {
  if (!project.partition_plan || project.settings.executor.late != LatePolicy::Reject) return;
  const plan::Plan& plan = *project.plan;
  for (const auto& [name, where] : project.settings.partitioning->broadcast) {
    if (plan.stream_at(name, where) == plan.inputs[input].stream)
      fail_at(where, fmt::format("a late row of {} would be rejected by only some partitions", name),
              "leave late = \"reject\" out, or give these rows no TIME");
  }
}

void check_project(const Config& config, const ProjectConfig& project_config,
                   const CompiledProject& project) {
  if (!config.cluster)
    fail_at(project.settings.partitioning->where,
            "a partitioned project needs [cluster], which names the NATS servers");
  if (!is_plain_name(project_config.name.text))
    fail_at(project_config.name.where, "the name of a partitioned project has only letters, digits, _ and -");
  for (plan::InputId input = 0; input < project.plan->inputs.size(); ++input) {
    if (project.plan->inputs[input].time_column) check_late_policy(project, input);
  }
  for (const plan::ExternalBinding& binding : project.plan->external_bindings) {
    if (!binding.other.host.empty())
      fail_at(binding.where, "each daemon of the cluster would make this binding, and so repeat its rows",
              "go through a nats source or sink; or, for an output, let the other daemon subscribe to it");
  }
}

void check_sink(const Config& config, const ConnectorConfig& sink, const CompiledProject& project) {
  check_can_be_read(project, project.plan->stream_at(sink.stream, sink.where), sink.where);
  if (!project.partition_plan || sink.settings.find("nats") != nullptr) return;
  constexpr std::string_view kHint = "a nats sink gets each row once";
  if (sink.settings.find("file") == nullptr)
    fail_at(sink.where, "each daemon of the cluster would send all the rows to this sink", kHint);
  if (config.storage)
    fail_at(sink.where, "this file would miss the rows that come while its daemon is down, despite data_dir",
            kHint);
}

}  // namespace

void check_can_be_read(const CompiledProject& project, plan::StreamId stream, const Location& where) {
  if (!project.partition_plan || leaves_partitions(project.plan->streams[stream])) return;
  fail_at(where, fmt::format("{} stays within the partitions of its project", project.plan->uri_of(stream)),
          "only OUTPUT streams, rejects and errors leave them");
}

void check_binding(const Config& config, const Topology& topology, const Binding& binding) {
  const CompiledProject& publisher = topology.projects[binding.publisher];
  const CompiledProject& subscriber = topology.projects[binding.subscriber];
  check_can_be_read(publisher, binding.stream, binding.where);
  check_late_policy(subscriber, binding.input);
  const auto refuse = [&](const CompiledProject& project, std::string_view why) {
    fail_at(binding.where, fmt::format("project '{}' is not partitioned, so {}", project.plan->project, why),
            "give it partitions = 1, to run it once in the cluster");
  };
  if (subscriber.partition_plan && !publisher.partition_plan)
    refuse(publisher, "each daemon would send its rows");
  if (publisher.partition_plan && !subscriber.partition_plan && config.storage)
    refuse(subscriber, "its journal would miss the rows that come while its daemon is down");
}

void check_bindings_and_connectors(const Config& config, const Topology& topology) {
  if (config.cluster) ClusterSettings::from(config);
  const auto project_of = [&](const ConnectorConfig& connector) -> const CompiledProject* {
    const auto found = std::ranges::find(topology.projects, connector.project,
                                         [](const CompiledProject& each) { return each.plan->project; });
    return found != topology.projects.end() && found->partition_plan ? &*found : nullptr;
  };
  for (ProjectId id = 0; id < topology.projects.size(); ++id) {
    if (topology.projects[id].partition_plan)
      check_project(config, config.projects[id], topology.projects[id]);
  }
  for (const Binding& binding : topology.bindings) check_binding(config, topology, binding);
  for (const ConnectorConfig& source : config.sources) {
    if (project_of(source) != nullptr && source.settings.find("nats") == nullptr)
      fail_at(source.where, "each daemon of the cluster would read this source, and so repeat its rows",
              "use a nats source, or give the rows to any daemon with weir send");
  }
  for (const ConnectorConfig& sink : config.sinks) {
    if (const CompiledProject* project = project_of(sink)) check_sink(config, sink, *project);
  }
}

Endpoints local_part_of(Endpoints endpoints, const Topology& topology) {
  const auto is_in_cluster = [&](const Endpoint& endpoint) {
    return endpoint.kind == "nats" && topology.projects[endpoint.project].partition_plan;
  };
  std::erase_if(endpoints.sources, is_in_cluster);
  std::erase_if(endpoints.sinks, is_in_cluster);
  return endpoints;
}

}  // namespace weir::cluster
