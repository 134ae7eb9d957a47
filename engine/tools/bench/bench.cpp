#include "tools/bench/bench.hpp"

#include <set>

#include <fmt/core.h>

#include "runtime/supervisor.hpp"

namespace weir::tools {
namespace {

/// Returns the project's output streams, and any other stream that a sink or another project reads.
std::vector<plan::StreamId> streams_read(ProjectId project, const Topology& topology,
                                         const Endpoints& endpoints) {
  std::set<plan::StreamId> streams;
  const plan::Plan& plan = topology.plan(project);
  for (plan::StreamId id = 0; id < plan.streams.size(); ++id) {
    if (plan.streams[id].is_top_level && plan.streams[id].role == plan::Stream::Role::Output)
      streams.insert(id);
  }
  for (const Endpoints::Out& out : endpoints.sinks) {
    if (out.project == project) streams.insert(plan.stream_at(out.stream, {}));
  }
  for (const Binding& binding : topology.bindings) {
    if (binding.publisher == project) streams.insert(binding.stream);
  }
  return {streams.begin(), streams.end()};
}

}  // namespace

std::vector<BenchResult> bench_projects(const Topology& topology, Endpoints endpoints,
                                        const BenchOptions& options, Log& log) {
  // Sinks are never opened, so live sinks need not stop the benchmark.
  std::erase_if(endpoints.sinks, [](const Endpoints::Out& out) { return out.sink->is_live(); });
  check_is_recorded(topology, endpoints);
  if (endpoints.sources.empty())
    fail_at({}, "there are no rows to measure with", "give a source, such as a file or generate");
  const std::vector<BenchInput> inputs = bench_inputs_of(topology, endpoints, options.max_rows, log);
  std::vector<BenchResult> results;
  for (const ProjectId project : topology.order) {
    const std::string& name = topology.plan(project).project;
    if (inputs[project].size() == 0) {
      log.warning(fmt::format("project '{}' gets no rows, and is left out", name));
      continue;
    }
    results.push_back({name, inputs[project].size(),
                       ProjectCosts(inputs[project], topology.projects[project],
                                    streams_read(project, topology, endpoints), options.rate)});
  }
  return results;
}

}  // namespace weir::tools
