#include "runtime/endpoints/warm_up.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "plan/passes/dataflow.hpp"
#include "project/admission.hpp"
#include "runtime/endpoints/connector_driver.hpp"

namespace weir {

namespace {

/// For each project that rows of the input can reach, the nodes that they reach there.
std::map<ProjectId, std::vector<bool>> fed_by(const Topology& topology, ProjectId project,
                                              plan::InputId input) {
  std::map<ProjectId, std::vector<plan::InputId>> inputs{{project, {input}}};
  std::map<ProjectId, std::vector<bool>> fed;
  for (const ProjectId id : topology.order) {
    if (!inputs.contains(id)) continue;
    const std::vector<bool>& nodes = fed[id] = plan::nodes_fed_by(topology.plan(id), inputs[id]);
    for (const Binding& binding : topology.bindings) {
      if (binding.publisher == id && nodes[topology.plan(id).streams[binding.stream].node])
        inputs[binding.subscriber].push_back(binding.input);
    }
  }
  return fed;
}

std::optional<ProjectId> find_project(const Topology& topology, const std::string& name) {
  const auto found = std::ranges::find(topology.projects, name,
                                       [](const CompiledProject& each) { return each.plan->project; });
  return found == topology.projects.end() ? std::nullopt
                                          : std::optional<ProjectId>(found - topology.projects.begin());
}

}  // namespace

std::optional<bool> warm_up_of(const ConnectorConfig& config, const Endpoints::In& in,
                               const Topology& topology) {
  const Setting* const setting = config.settings.find("warm_up");
  if (setting == nullptr) return std::nullopt;
  if (!setting->as_flag()) return false;
  if (in.source->is_live()) fail_at(setting->where, "a warm-up must end, and this source is live");
  for (const plan::Table& table : topology.plan(in.project).tables) {
    if (table.name == in.stream && table.store.text != plan::kMemoryStore)
      fail_at(setting->where,
              fmt::format("a warm-up writes to no shared table, so it cannot load {}", table.name));
  }
  for (const auto& [project, nodes] : fed_by(topology, in.project, in.input)) {
    if (topology.projects[project].settings.executor.clock == ClockKind::Arrival)
      fail_at(setting->where,
              fmt::format("project '{}' has the arrival clock, which would give history the time of now",
                          topology.plan(project).project));
  }
  return true;
}

UndeclaredHistory::UndeclaredHistory(const Topology& topology, const Endpoints& endpoints) {
  for (const Endpoints::In& in : endpoints.sources) {
    const plan::Plan& plan = topology.plan(in.project);
    if (!in.warm_up && !in.source->is_live() && in.source->path() &&
        plan.streams[plan.inputs[in.input].stream].role != plan::Stream::Role::Table)
      files_.push_back({plan.project, in.stream, in.source->name(), in.where});
  }
  for (const Endpoints::Out& out : endpoints.sinks) {
    if (!out.is_binding() && is_remote(*out.sink))
      sinks_.push_back({topology.plan(out.project).project, out.stream, out.sink->name(), out.where});
  }
}

void UndeclaredHistory::check(const Topology& topology) const {
  for (const End& file : files_) {
    const std::optional<ProjectId> project = find_project(topology, file.project);
    const std::optional<plan::InputId> input =
        project ? find_input(topology.plan(*project), file.stream) : std::nullopt;
    if (!input || sinks_.empty()) continue;
    for (const auto& [id, nodes] : fed_by(topology, *project, *input)) {
      const plan::Plan& plan = topology.plan(id);
      for (const End& sink : sinks_) {
        const std::optional<plan::StreamId> stream =
            sink.project == plan.project ? plan.find_stream(sink.stream) : std::nullopt;
        if (stream && nodes[plan.streams[*stream].node])
          fail_at(file.where,
                  fmt::format("what comes of the file {} would go to {} as if it were live", file.name,
                              sink.name),
                  "if the file is history that only builds state, give its source warm_up = true; to send "
                  "those rows, warm_up = false");
      }
    }
  }
}

}  // namespace weir
