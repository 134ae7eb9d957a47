#include <csignal>

#include <fmt/core.h>
#include <sys/resource.h>

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cluster/wiring.hpp"
#include "console/assets.hpp"
#include "server/daemon.hpp"

namespace weir::cli {
namespace {

// Each client takes a descriptor, and the usual soft limit is 1,024.
void allow_all_descriptors() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

/// Holds SIGTERM and SIGINT back from all threads that start after it.
class StopSignals {
 public:
  StopSignals() {
    ::sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM}) ::sigaddset(&signals_, signal);
    ::pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  /// A second one then ends the program at once.
  void wait() const {
    int signal = 0;
    ::sigwait(&signals_, &signal);
    ::pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
  }

 private:
  sigset_t signals_{};
};

// No daemon runs that could undeploy them.
Topology compile_with_deployed(const Config& config, FileSystem& files, Log& log) {
  try {
    return compile_topology(config, files, log);
  } catch (const DiagnosticError& error) {
    std::string message = error.what();
    for (const ProjectConfig& project : config.projects) {
      if (project.recorded)
        message += fmt::format(
            "\n  hint: project '{}' has deployed code; if that no longer fits, undo the edit and deploy, "
            "or move {} away",
            project.name.text, folder_of_project(project.name.text, config));
    }
    throw DiagnosticError(message);
  }
}

}  // namespace

ExitStatus serve(const Arguments& arguments, FileSystem& files, Log& log) {
  if (!arguments.names_a_config()) fail_at({}, "weir serve takes a config, whose name ends in .toml");
  const StopSignals signals;
  allow_all_descriptors();
  Job job{config_of(arguments, files), {}};
  if (!job.config.storage && !arguments.drops.empty()) fail_at({}, "--drop is for a config with data_dir");
  std::optional<DataFolder> data;
  if (job.config.storage) data.emplace(job.config, local_disk(), files, log, arguments.drops);
  job.topology = compile_with_deployed(job.config, files, log);
  cluster::check_wiring(job.config, job.topology);
  Endpoints endpoints = endpoints_of(job, arguments, files, log);
  for (const Binding& binding : job.topology.bindings) log.info(job.topology.describe(binding));
  server::Daemon daemon(job.config, job.topology, std::move(endpoints),
                        arguments.speed ? Run::Kind::Paced : Run::Kind::Live, data ? &*data : nullptr,
                        console::assets(), files, log);
  job.topology = {};
  print(files, fmt::format("listening on {}\n", daemon.address()));

  signals.wait();
  log.info("stopping");
  daemon.stop();
  log.info("stopped");
  return ExitStatus::Done;
}

}  // namespace weir::cli
