// `weir check`, which compiles a module or a config, and prints what each binding does to the columns.
#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cluster/binding_checks.hpp"
#include "runtime/endpoints/warm_up.hpp"

namespace weir::cli {

ExitStatus check(const Arguments& arguments, FileSystem& files, Log& log) {
  const Job job = compile_job(arguments, files, log);
  if (job.config.cluster) cluster::check_bindings_and_connectors(job.config, job.topology);
  const Endpoints endpoints = make_endpoints(job.config, job.topology, files, log);
  UndeclaredHistory(job.topology, endpoints).check(job.topology);
  std::string report;
  for (const CompiledProject& project : job.topology.projects) {
    const plan::Plan& plan = *project.plan;
    // Only a native module's constructor can check its parameters, so build an executor and discard it.
    if (std::ranges::any_of(plan.nodes, &plan::Node::as<plan::NativeInstance>))
      const Executor trial(project.plan, project.settings.executor, log);
    for (const auto& [from, to, changes] : plan.local_bindings)
      report += fmt::format("{} -> {}: {}\n", plan.uri_of(from), plan.uri_of(to), changes);
    for (const auto& [direction, stream, other, where] : plan.external_bindings) {
      std::pair ends(other.text(), plan.uri_of(stream));
      if (direction == plan::ExternalBinding::Direction::Out) std::swap(ends.first, ends.second);
      if (!other.host.empty())
        report += fmt::format("{} -> {}: columns are matched on connecting\n", ends.first, ends.second);
    }
  }
  for (const Binding& binding : job.topology.bindings) report += job.topology.describe(binding) + "\n";
  print(files, report);
  log.info(arguments.file + " compiles");
  return ExitStatus::Done;
}

}  // namespace weir::cli
