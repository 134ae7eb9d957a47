#include "cluster/partitioned_project.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/hash.hpp"
#include "connectors/common/format_choice.hpp"
#include "connectors/nats/nats_connectors.hpp"
#include "connectors/nats/subjects.hpp"

namespace weir::cluster {
namespace {

std::uint64_t hash_of(const std::multiset<std::string>& facts) {
  Fingerprint hash;
  for (const std::string& fact : facts) hash.add(fact);
  return hash.value();
}

// Hashes the source texts rather than the plan, so that the hash survives a change to the planner. The
// standard modules, last on the module path, belong to the release, and so count only by name.
std::uint64_t code_of(const Config& config, ProjectId id, const CompiledProject& project, FileSystem& files) {
  std::multiset<std::string> facts;
  for (const std::string& path : std::set(project.plan->files.begin(), project.plan->files.end())) {
    if (path.starts_with(config.module_path.back() + "/")) {
      facts.insert("standard " + path.substr(config.module_path.back().size()));
      continue;
    }
    std::string text = read_source_text(files, path);
    std::erase(text, '\r');
    facts.insert("file " + text);
  }
  for (const auto& [name, text] : config.projects[id].parameters)
    facts.insert(fmt::format("parameter {}={}", name.text, text));
  const plan::Partitioning& partitioning = *project.settings.partitioning;
  if (partitioning.column) facts.insert("partition_by " + partitioning.column->text);
  for (const ast::Name& input : partitioning.broadcast) facts.insert("broadcast " + input.text);
  const ExecutorOptions& executor = project.settings.executor;
  facts.insert(fmt::format("arrival {} rejects_late {} max_delay {}", executor.clock == ClockKind::Arrival,
                           executor.late == LatePolicy::Reject, executor.max_delay));
  return hash_of(facts);
}

// The built-in formats have the numbers that daemons of release 0.3.0 give them.
std::string code_of(const std::string& format) {
  return format == "csv" ? "0" : format == "jsonl" ? "1" : format == "binary" ? "-1" : format;
}

void add_connectors(PartitionedProject& project, const Config& config, FileSystem& files, Log& log) {
  const plan::Plan& plan = project.plan();
  for (const auto& [owner, stream, where, settings, own_source, own_sink] : config.sources) {
    if (owner != project.name()) continue;
    const plan::InputId input = plan.input_of(plan.stream_at(stream, where), where);
    project.sources.push_back(
        {input, nats::subject_of(settings, nats::Wildcards::Allowed),
         format_of(settings, config.registry, "jsonl").name,
         nats::nats_source({settings, config.folder(), stream, input_layout(plan, input),
                            stored_time_column(plan, input), files, log, config.registry})});
  }
  for (const auto& [owner, stream, where, settings, own_source, own_sink] : config.sinks) {
    if (owner != project.name() || settings.find("nats") == nullptr) continue;
    const plan::StreamId id = plan.stream_at(stream, where);
    const ConnectorRequest request{settings, config.folder(), stream, RowLayout(plan.schema_of(id)),
                                   {},       files,           log,    config.registry};
    PartitionedProject::Sink sink{id, nats::subject_of(settings, nats::Wildcards::Forbidden),
                                  format_of(settings, config.registry, "jsonl").name};
    for (std::size_t i = 0; i < project.partitions(); ++i)
      sink.connectors.push_back(
          std::make_shared<nats::NatsSink>(request, nats::NatsSink::Partition{i, plan.streams[id].path}));
    project.sinks.push_back(std::move(sink));
  }
}

}  // namespace

PartitionedProjects partitioned_projects(const ClusterSettings& settings, const Config& config,
                                         const Topology& topology,
                                         const std::vector<std::shared_ptr<Worker>>& workers,
                                         FileSystem& files, Log& log) {
  std::map<ProjectId, std::unique_ptr<PartitionedProject>> by_id;
  for (ProjectId id = 0; id < topology.projects.size(); ++id) {
    const CompiledProject& compiled = topology.projects[id];
    if (!compiled.partition_plan) continue;
    by_id[id] = std::make_unique<PartitionedProject>(
        PartitionedProject{settings, id, compiled, code_of(config, id, compiled, files)});
    by_id[id]->registry = config.registry;
    by_id[id]->drops = config.drops_of(compiled.plan->project);
    by_id[id]->rebuild = config.rebuild;
    by_id[id]->worker = workers[id];
    add_connectors(*by_id[id], config, files, log);
  }
  for (const Binding& binding : topology.bindings) {
    if (by_id.contains(binding.subscriber))
      by_id.at(binding.publisher)
          ->downstream.push_back(
              {binding.stream, by_id[binding.subscriber].get(), binding.input, binding.columns});
  }
  PartitionedProjects projects;
  for (auto& [id, project] : by_id) projects.push_back(std::move(project));
  std::ranges::sort(projects, {}, &PartitionedProject::name);
  return projects;
}

std::uint64_t fingerprint_of(const PartitionedProjects& projects) {
  std::multiset<std::string> facts;
  for (const auto& project : projects) {
    const std::string& name = project->name();
    const ClusterSettings& cluster = project->cluster;
    const ProjectSettings& settings = project->compiled.settings;
    facts.insert(fmt::format("{} {} {} {} {} {} {} {}", name, project->code_hash, project->partitions(),
                             cluster.lease, cluster.replicas, cluster.keep, settings.idle.value_or(0),
                             settings.max_ahead));
    for (const PartitionedProject::Source& source : project->sources)
      facts.insert(
          fmt::format("{} {} from {} {}", name, source.input, source.subject, code_of(source.format)));
    for (const PartitionedProject::Sink& sink : project->sinks)
      facts.insert(fmt::format("{} {} to {} {}", name, sink.stream, sink.subject, code_of(sink.format)));
    for (const PartitionedProject::Downstream& binding : project->downstream)
      facts.insert(
          fmt::format("{} {} into {} {}", name, binding.stream, binding.project->name(), binding.input));
  }
  return hash_of(facts);
}

}  // namespace weir::cluster
