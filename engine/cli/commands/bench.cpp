#include <cmath>
#include <set>

#include <boost/json.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "tools/bench/project_costs.hpp"
#include "formats/utf8.hpp"
#include "runtime/supervisor.hpp"

namespace weir::cli {
namespace {

namespace json = boost::json;

constexpr std::size_t kMostStatements = 10;

/// Its outputs, and whatever else a sink or another project takes.
std::vector<plan::StreamId> streams_read(ProjectId project, const Topology& topology,
                                         const Endpoints& endpoints) {
  std::set<plan::StreamId> streams;
  const plan::Plan& plan = topology.plan(project);
  for (plan::StreamId id = 0; id < plan.streams.size(); ++id) {
    if (plan.streams[id].is_top_level && plan.streams[id].role == plan::Stream::Role::Output)
      streams.insert(id);
  }
  for (const Endpoints::Out& out : endpoints.sinks) {
    if (out.project == project) streams.insert(out.stream);
  }
  for (const Binding& binding : topology.bindings) {
    if (binding.publisher == project) streams.insert(binding.stream);
  }
  return {streams.begin(), streams.end()};
}

std::string report_of(const std::string& project, std::size_t rows, const ProjectCosts& costs) {
  const auto whole = [](auto number) { return with_thousands(static_cast<std::uint64_t>(number)); };
  std::string text = fmt::format(
      "{}: {} in, {} out{}\n  rate     {} rows a second, {:.1f} ns a row\n"
      "  latency  p50 {} ns, p99 {} ns, p99.9 {} ns, at {} rows a second\n  state    {:.1f} MiB at its "
      "peak\n",
      project, counted(rows, "row"), with_thousands(costs.rows_out),
      costs.bad_rows == 0 ? "" : fmt::format(", {} rejected or failed", with_thousands(costs.bad_rows)),
      whole(costs.rows_per_second), 1e9 / costs.rows_per_second, whole(costs.latencies[0]),
      whole(costs.latencies[1]), whole(costs.latencies[2]), whole(costs.paced_rate),
      static_cast<double>(costs.peak_state_bytes) / (1U << 20U));
  for (const auto& [target, place, share] :
       std::span(costs.statements).first(std::min(costs.statements.size(), kMostStatements))) {
    text += fmt::format("  {:5.1f}%   {}{}\n", 100 * share,
                        target.empty() ? "taking rows in and passing them on" : printable(target),
                        place.empty() ? "" : " (" + printable(place) + ")");
  }
  return text;
}

json::object costs_as_json(const std::string& project, std::size_t rows, const ProjectCosts& costs) {
  json::array statements;
  for (const auto& [target, place, share] : costs.statements)
    statements.push_back(json::object{{"target", target}, {"statement", as_utf8(place)}, {"share", share}});
  return {{"project", as_utf8(project)},
          {"rows_in", rows},
          {"rows_out", costs.rows_out},
          {"bad_rows", costs.bad_rows},
          {"rows_per_second", costs.rows_per_second},
          {"paced_rows_per_second", costs.paced_rate},
          {"p50_ns", costs.latencies[0]},
          {"p99_ns", costs.latencies[1]},
          {"p999_ns", costs.latencies[2]},
          {"peak_state_bytes", costs.peak_state_bytes},
          {"statements", std::move(statements)}};
}

}  // namespace

ExitStatus bench(const Arguments& arguments, FileSystem& files, Log& log) {
  if (arguments.rate && !(*arguments.rate >= 1 && std::isfinite(*arguments.rate)))
    fail_at({}, "--rate must be a number from 1 up");
  Job job = compile_job(arguments, files, log);
  apply_options(job.config, arguments);
  Endpoints endpoints = make_endpoints(job.config, job.topology, files, log);
  // Sinks are never opened, so live ones do no harm.
  std::erase_if(endpoints.live, [](const Endpoints::Live& live) { return !live.is_source; });
  check_is_recorded(job.topology, endpoints);
  if (endpoints.sources.empty())
    fail_at({}, "there are no rows to measure with", "give a source, such as a file or generate");
  const std::vector<Rehearsal> rehearsals = rehearsals_of(job, endpoints, arguments.most_rows);
  json::array all;
  std::string text;
  for (const ProjectId project : job.topology.order) {
    const std::string& name = job.topology.plan(project).project;
    const std::size_t rows = rehearsals[project].size();
    if (rows == 0) {
      log.warning(fmt::format("project '{}' gets no rows, and is left out", name));
      continue;
    }
    const ProjectCosts costs(rehearsals[project], job.topology.projects[project],
                             streams_read(project, job.topology, endpoints), arguments.rate);
    all.push_back(costs_as_json(name, rows, costs));
    text += report_of(name, rows, costs);
  }
  print(files, arguments.json ? json::serialize(all) + "\n" : text);
  return ExitStatus::Done;
}

}  // namespace weir::cli
