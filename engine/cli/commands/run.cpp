// `weir run`, which runs a module or a config over files, to their end.
#include <csignal>

#include <fmt/core.h>
#include <unistd.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/daemon_files.hpp"
#include "cli/job.hpp"
#include "cli/progress_bar.hpp"
#include "runtime/engine.hpp"

namespace weir::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kRedrawPeriod{100};

std::atomic<bool> is_interrupted = false;

// The first SIGINT or SIGTERM stops the run gracefully. The same signal again kills the process.
void catch_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int /*signal*/) { is_interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

void log_idle_inputs(const Topology& topology, const Endpoints& endpoints, Log& log) {
  for (ProjectId project = 0; project < topology.projects.size(); ++project) {
    const plan::Plan& plan = topology.plan(project);
    std::vector<bool> is_fed(plan.inputs.size());
    for (const Endpoints::In& in : endpoints.sources) {
      if (in.project == project) is_fed[in.input] = true;
    }
    for (const Binding& binding : topology.bindings) {
      if (binding.subscriber == project) is_fed[binding.input] = true;
    }
    if (plan.connections) is_fed[*plan.connections] = true;
    for (plan::InputId input = 0; input < is_fed.size(); ++input) {
      if (!is_fed[input] && plan.streams[plan.inputs[input].stream].role != plan::Stream::Role::Table)
        log.info(plan.uri_of(plan.inputs[input].stream) + " has no source and no binding");
    }
  }
}

// The bar needs a terminal on which no rows are typed or printed, as they would garble it.
bool has_room_for_bar(const Endpoints& endpoints) {
  const auto reads = [](const Endpoints::In& in) { return in.source->path() == kStandardStream; };
  const auto writes = [](const Endpoints::Out& out) { return out.sink->path() == kStandardStream; };
  return isatty(STDERR_FILENO) != 0 &&
         !(isatty(STDIN_FILENO) != 0 && std::ranges::any_of(endpoints.sources, reads)) &&
         !(isatty(STDOUT_FILENO) != 0 && std::ranges::any_of(endpoints.sinks, writes));
}

void redirect_outputs(Job& job, const Arguments& arguments, FileSystem& files, Log& log) {
  replace_sinks(job.config, arguments.outputs, DaemonFiles(job.config, files));
  for (CompiledProject& project : job.topology.projects) {
    for (auto& [name, driver] : project.settings.executor.stores) driver = nullptr;
    for (const plan::Table& table : project.plan->tables) {
      if (table.store.text != plan::kMemoryStore)
        log.warning(fmt::format("with --out, {}/{} is not shared: it starts empty, and stays in this run",
                                project.plan->project, table.name));
    }
  }
}

std::string summary_of(const RunResult& result, std::chrono::duration<double> time) {
  const auto rate = static_cast<std::uint64_t>(static_cast<double>(result.rows_read) / time.count());
  std::string text =
      fmt::format("read {} and wrote {} in {:.2f} s ({} a second)", counted(result.rows_read, "row"),
                  with_thousands(result.rows_written), time.count(), counted(rate, "row"));
  for (const auto& [count, outcome] : {std::pair{result.faults.rejected, "rejected"},
                                       {result.faults.failed, "failed"},
                                       {result.late_rows_accepted, "accepted late"}}) {
    if (count != 0) text += fmt::format("; {} {}", with_thousands(count), outcome);
  }
  if (result.faults.unrun_timers != 0)
    text += fmt::format("; {} due after the end of input, and not run",
                        counted(result.faults.unrun_timers, "timer"));
  return text;
}

}  // namespace

ExitStatus run(const Arguments& arguments, FileSystem& files, Log& log) {
  Job job = compile_job(arguments, files, log);
  const bool has_own_sinks = arguments.names_a_config() && arguments.outputs.empty();
  if (arguments.names_a_config() && !has_own_sinks) redirect_outputs(job, arguments, files, log);
  complete_connectors(job, arguments);
  ProgressBar bar(log);
  Endpoints endpoints = endpoints_of(job, arguments, files, bar);
  check_is_recorded(job.topology, endpoints);
  if (has_own_sinks) refuse_if_served(job.config, job.topology);
  for (const Binding& binding : job.topology.bindings) log.info(job.topology.describe(binding));
  log_idle_inputs(job.topology, endpoints, log);
  const bool shows_bar = has_room_for_bar(endpoints);

  const Clock::time_point start = Clock::now();
  Engine engine(job.config, job.topology, std::move(endpoints), nullptr, files, bar);
  Supervisor& run = engine.supervisor();
  run.start(Supervisor::Kind::Recorded);
  catch_interrupts();
  bool was_stopped = false;
  while (!run.ends_within(kRedrawPeriod)) {
    if (is_interrupted && !std::exchange(was_stopped, true)) engine.begin_end(EndReason::Interrupted);
    if (shows_bar) bar.draw(run.progress(), run.rows_read());
  }
  bar.erase();

  const RunResult result = engine.end();
  log.info(summary_of(result, Clock::now() - start));
  for (const std::string& failure : result.failures) log.error(failure);
  if (was_stopped) log.error("interrupted, so the outputs are incomplete");
  if (was_stopped || !result.failures.empty()) return ExitStatus::Failed;
  return result.faults.unread == 0 ? ExitStatus::Done : ExitStatus::UnreadBadRows;
}

}  // namespace weir::cli
