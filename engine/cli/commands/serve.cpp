// `weir serve`, which runs a config as a daemon until a signal stops it.
#include <csignal>
#include <filesystem>

#include <fmt/core.h>
#include <sys/resource.h>

#include "cli/commands.hpp"
#include "cli/daemon_files.hpp"
#include "cli/job.hpp"
#include "cluster/binding_checks.hpp"
#include "console/assets.hpp"
#include "server/daemon.hpp"

namespace weir::cli {
namespace {

// Raises the soft limit on open files to the hard limit. Each client takes a descriptor, and the usual soft
// limit is only 1,024.
void allow_all_descriptors() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

/// Blocks SIGTERM, SIGINT and SIGHUP in this thread and all that start after it, so that only `wait` receives
/// them.
class StopSignals {
 public:
  StopSignals() {
    ::sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) ::sigaddset(&signals_, signal);
    ::pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  /// Waits for SIGTERM or SIGINT. A second one then ends the program at once.
  void wait(Log& log) {
    for (int signal = 0; ::sigwait(&signals_, &signal) == 0 && signal == SIGHUP;)
      log.info("SIGHUP changes nothing: the config is read at a start, and weir deploy changes code");
    ::sigdelset(&signals_, SIGHUP);
    ::pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
  }

 private:
  sigset_t signals_{};
};

void log_durability(const Job& job, Log& log) {
  if (job.config.storage)
    log.info("the journal is in " +
             std::filesystem::absolute(job.config.storage->folder).lexically_normal().string());
  if (!job.config.cluster || job.config.storage) return;
  for (const CompiledProject& project : job.topology.projects) {
    if (!project.partition_plan)
      log.warning(
          fmt::format("project '{}' is not partitioned, and without data_dir its state ends with the daemon",
                      project.plan->project));
  }
}

}  // namespace

ExitStatus serve(const Arguments& arguments, FileSystem& files, Log& log) {
  if (!arguments.names_a_config()) fail_at({}, "weir serve takes a config, whose name ends in .toml");
  StopSignals signals;
  allow_all_descriptors();
  Job job{config_of(arguments, files), {}};
  job.config.serve();
  const ConfigLock lock(job.config.file);
  lock.take();
  const bool allows_edits = !arguments.drops.empty() || arguments.rebuild != RebuildPolicy::Exact;
  if (!job.config.storage && (arguments.accept_loss || (allows_edits && !job.config.cluster)))
    fail_at({},
            "--drop, --accept-loss, --accept-short-history and --no-rebuild are for a daemon with a journal");
  job.config.drops = arguments.drops;
  job.config.rebuild = arguments.rebuild;
  const std::unique_ptr data = open_data_folder(job.config, arguments.accept_loss, files, log);
  job.config.qualify_drops();
  job.topology = compile_with_deployed(job.config, files, log);
  cluster::check_bindings_and_connectors(job.config, job.topology);
  Endpoints endpoints = endpoints_of(job, arguments, files, log);
  log_durability(job, log);
  for (const Binding& binding : job.topology.bindings) log.info(job.topology.describe(binding));
  server::Daemon daemon(job.config, job.topology, std::move(endpoints),
                        arguments.speed ? Supervisor::Kind::Paced : Supervisor::Kind::Live, data.get(),
                        console::assets(), files, log);
  job.topology = {};
  print(files, fmt::format("listening on {}\n", daemon.address()));

  signals.wait(log);
  log.info("stopping");
  if (daemon.stop().has_unwritten_rows) {
    log.error("stopped, but not all rows could be written");
    return ExitStatus::Failed;
  }
  log.info("stopped");
  return ExitStatus::Done;
}

}  // namespace weir::cli
