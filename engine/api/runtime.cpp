// Implements weir::Runtime, on top of an Engine.
#include "weir/runtime.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "api/callback_log.hpp"
#include "api/concurrent_input_writer.hpp"
#include "api/runtime_config.hpp"
#include "api/stream_matching.hpp"
#include "base/exceptions.hpp"
#include "base/text.hpp"
#include "runtime/engine.hpp"

namespace weir {
namespace {

using detail::HostedProject;

constexpr std::uint64_t kExceptionsLogged = 5;

}  // namespace

class Runtime::State {
 public:
  State(Config config, const RuntimeOptions& options, FileSystem& modules)
      : log_(detail::log_for(options.log)),
        queue_size_(options.queue_size),
        data_(open_data_folder(config, options.accept_loss, modules, *log_)),
        has_journal_(data_ != nullptr),
        engine_(new_engine(config, modules)) {
    const std::shared_ptr view = engine_.view();
    for (const Binding& binding : view->topology.bindings) {
      if (options.log) log_->info(view->topology.describe(binding));
    }
    for (const std::shared_ptr<Worker>& worker : view->workers) host(worker);
  }

  Supervisor& supervisor() { return engine_.supervisor(); }
  std::size_t queue_size() const { return queue_size_; }
  std::vector<std::shared_ptr<Worker>> workers() const { return engine_.view()->workers; }
  bool is_in_callback() { return supervisor().has(Worker::of_this_thread()); }
  void refuse_in_callback(std::string_view action) {
    if (is_in_callback())
      throw Error(fmt::format("a callback cannot {}, which would wait for that callback", action));
  }

  /// Returns null if there is no such project.
  std::shared_ptr<HostedProject> find_project(std::string_view name) {
    const std::scoped_lock lock(projects_mutex_);
    const auto found = projects_.find(name);
    return found == projects_.end() ? nullptr : found->second;
  }

  std::shared_ptr<HostedProject> project_named(std::string_view name) {
    if (std::shared_ptr project = find_project(name)) return project;
    engine_.view()->config.project_named(name, {});
    throw Error(fmt::format("project '{}' is still being deployed", name));
  }

  std::pair<std::shared_ptr<HostedProject>, std::string> find_stream(std::string_view stream) {
    plan::StreamUri uri = stream_named(stream, {});
    return {project_named(uri.project), std::move(uri.path)};
  }

  DeployResult deploy(const ProjectSpec& spec, const DeployOptions& options) {
    refuse_in_callback("deploy");
    const std::scoped_lock lock(deploy_mutex_);
    const std::shared_ptr running = find_project(spec.name);
    Deployment deployment{running ? detail::revision_of(spec) : detail::config_of(spec), options.drops,
                          options.dry_run, options.rebuild};
    std::shared_ptr<const plan::Plan> next;
    deployment.check = [&](const Config& /*config*/, const Topology& topology, ProjectId project) {
      next = topology.projects[project].plan;
    };
    deployment.on_pause = [&](RunningProject& project) { running->prepare_for(next, project); };
    deployment.on_new_code = [&](RunningProject& project) { running->follow_new_code(project); };
    DeployOutcome outcome;
    try {
      outcome = engine_.deploy(deployment, *detail::modules_of({spec}), *log_);
    } catch (...) {
      if (running) running->keep_code();
      throw;
    }
    if (running && options.dry_run) running->keep_code();
    if (!running && !options.dry_run) host(workers().back());
    DeployResult result{outcome.replaces_code, std::move(outcome.state.rebuilt),
                        std::move(outcome.state.emptied)};
    if (!outcome.outputs) return result;
    for (const auto& [stream, change] : outcome.outputs->by_stream)
      result.differing_rows[stream] = change.rows;
    return result;
  }

  void undeploy(const std::string& name) {
    refuse_in_callback("undeploy");
    const std::scoped_lock lock(deploy_mutex_);
    const std::shared_ptr running = project_named(name);
    std::exception_ptr failure;
    try {
      engine_.undeploy(name, [&](RunningProject& project) { running->prepare_for(nullptr, project); });
    } catch (...) {
      failure = std::current_exception();
    }
    // The project is gone even if its journal could not be moved.
    if (std::ranges::count(workers(), name, &Worker::name) == 0) {
      const std::scoped_lock projects_lock(projects_mutex_);
      projects_.erase(name);
    }
    if (failure) std::rethrow_exception(failure);
  }

  void start(Supervisor::Kind kind) {
    const std::scoped_lock lock(start_mutex_);
    if (supervisor().has_started()) throw Error("a runtime starts only once");
    if (kind == Supervisor::Kind::Recorded) {
      refuse_end_of_input("run()");
      if (why_no_run_) std::rethrow_exception(why_no_run_);
    }
    supervisor().start(kind);
  }

  void end(EndReason reason) {
    refuse_in_callback("end its runtime");
    if (reason == EndReason::Complete) refuse_end_of_input("finish()");
    engine_.begin_end(reason);
    if (const std::scoped_lock lock(start_mutex_); !supervisor().has_started())
      supervisor().start(Supervisor::Kind::Live);
    const std::scoped_lock lock(end_mutex_);
    if (ended_by_ == EndReason::Interrupted && reason == EndReason::Complete)
      throw Error("finish() cannot follow stop(), which has ended the projects with their windows open");
    if (ended_by_ != EndReason::None) return;
    ended_by_ = reason;
    const RunResult result = engine_.end();
    if (!result.failures.empty()) throw Error(joined(result.failures, "\n"));
    // Another runtime may now use data_dir, though a RuntimeInput keeps this object alive.
    data_.reset();
    const std::scoped_lock exception_lock(exception_mutex_);
    if (first_exception_) std::rethrow_exception(first_exception_);
  }

 private:
  Engine new_engine(const Config& config, FileSystem& modules) {
    const Topology topology = compile_with_deployed(config, modules, *log_);
    Endpoints endpoints = make_endpoints(config, topology, *files_, *log_, data_ ? local_disk() : nullptr);
    try {
      check_is_recorded(topology, endpoints);
      if (endpoints.sources.empty()) throw Error("run() reads the sources, and there are none: use start()");
    } catch (const Error&) {
      why_no_run_ = std::current_exception();
    }
    return {config, topology, std::move(endpoints), data_.get(), *files_, *log_};
  }

  void host(const std::shared_ptr<Worker>& worker) {
    auto project = std::make_shared<HostedProject>(
        worker,
        [this, name = worker->name()](const std::exception_ptr& thrown) { record_exception(name, thrown); });
    const std::scoped_lock lock(projects_mutex_);
    projects_[worker->name()] = std::move(project);
  }

  void refuse_end_of_input(std::string_view call) const {
    if (has_journal_)
      throw Error(
          fmt::format("{} ends the input for good, but a project with a journal goes on at the next start\n"
                      "  hint: use start(), wait_for_sources() and stop(); advance_to closes windows",
                      call));
  }

  void record_exception(const std::string& project, const std::exception_ptr& thrown) {
    const std::scoped_lock lock(exception_mutex_);
    if (!first_exception_) first_exception_ = thrown;
    if (++exceptions_ > kExceptionsLogged) return;
    log_->error(fmt::format("a callback of project '{}' threw: {}{}", project, message_of(thrown),
                            exceptions_ == kExceptionsLogged ? "; no more are logged" : ""));
  }

  std::unique_ptr<FileSystem> files_ = local_file_system();
  std::unique_ptr<Log> log_;
  std::size_t queue_size_;
  std::unique_ptr<DataFolder> data_;
  bool has_journal_;
  /// What `run` throws, if the runtime is no backtest.
  std::exception_ptr why_no_run_;

  std::mutex start_mutex_;
  std::mutex deploy_mutex_;
  std::mutex end_mutex_;
  EndReason ended_by_ = EndReason::None;
  std::mutex exception_mutex_;
  std::exception_ptr first_exception_;
  std::uint64_t exceptions_ = 0;

  Engine engine_;
  std::mutex projects_mutex_;
  std::map<std::string, std::shared_ptr<HostedProject>, std::less<>> projects_;
};

Runtime Runtime::from_file(const std::string& path, const RuntimeOptions& options,
                           const char* standard_modules) {
  const std::unique_ptr files = local_file_system();
  return Runtime(std::make_shared<State>(
      detail::with_options(read_config(path, *files), options, standard_modules), options, *files));
}

Runtime Runtime::from_projects(const std::vector<ProjectSpec>& projects, const RuntimeOptions& options,
                               const char* standard_modules) {
  return Runtime(
      std::make_shared<State>(detail::with_options(detail::config_of(projects), options, standard_modules),
                              options, *detail::modules_of(projects)));
}

Runtime& Runtime::operator=(Runtime&& other) noexcept {
  Runtime replaced(std::move(other));
  std::swap(state_, replaced.state_);
  return *this;
}

Runtime::~Runtime() {
  try {
    if (state_) stop();
  } catch (...) {  // NOLINT(bugprone-empty-catch): each failure was logged when it happened.
  }
}

std::shared_ptr<detail::ConcurrentInputWriter> Runtime::open(std::string_view stream,
                                                             detail::MatchTarget target) {
  const auto [project, path] = state_->find_stream(stream);
  return make_writer({state_, &state_->supervisor()}, *project, path, target, state_->queue_size());
}

Subscription Runtime::attach(std::string_view stream, std::unique_ptr<detail::RowCallback> callback) {
  const auto [project, path] = state_->find_stream(stream);
  return project->subscribe(state_, {.stream = path, .on_row = std::move(callback)});
}

Subscription Runtime::subscribe_batches(std::string_view stream, BatchCallback callback) {
  const auto [project, path] = state_->find_stream(stream);
  return project->subscribe(state_, {.stream = path, .on_batch = std::move(callback)});
}

Row Runtime::new_row(std::string_view stream) const {
  const auto [project, path] = state_->find_stream(stream);
  return detail::new_row(*project->worker().code(), path);
}

RowBatch Runtime::new_batch(std::string_view stream) const {
  const auto [project, path] = state_->find_stream(stream);
  return detail::new_batch(*project->worker().code(), path);
}

void Runtime::run_and_wait(std::string_view project, const std::function<void(Project&)>& work) {
  const std::shared_ptr hosted = state_->project_named(project);
  if (state_->is_in_callback() && Worker::of_this_thread() != &hosted->worker())
    throw Error(
        fmt::format("a callback cannot wait for project '{}', which may wait for it: use post", project));
  hosted->call(work);
}

void Runtime::post(std::string_view project, std::function<void(Project&)> work) {
  state_->project_named(project)->post(std::move(work));
}

void Runtime::sync() {
  state_->refuse_in_callback("sync");
  for (const std::shared_ptr<Worker>& worker : state_->workers()) {
    if (const std::shared_ptr project = state_->find_project(worker->name())) project->call([](Project&) {});
    if (worker->has_failed()) throw Error(worker->status().stats().failure);
  }
}

DeployResult Runtime::deploy(const ProjectSpec& project, const DeployOptions& options) {
  return state_->deploy(project, options);
}

void Runtime::undeploy(std::string_view project) { state_->undeploy(std::string(project)); }

std::vector<ConnectorStatus> Runtime::status() const {
  std::vector<ConnectorStatus> all;
  for (const std::shared_ptr<Worker>& worker : state_->workers())
    std::ranges::move(worker->health().statuses(), std::back_inserter(all));
  return all;
}

void Runtime::wait_for_sources() {
  state_->refuse_in_callback("wait for the sources");
  if (!state_->supervisor().has_started()) throw Error("the sources are read only after start()");
  for (const std::shared_ptr<Worker>& worker : state_->workers())
    state_->supervisor().await_recorded(*worker);
}

void Runtime::start() { state_->start(Supervisor::Kind::Live); }
void Runtime::stop() { state_->end(EndReason::Interrupted); }
void Runtime::finish() { state_->end(EndReason::Complete); }

void Runtime::run() {
  state_->start(Supervisor::Kind::Recorded);
  state_->end(EndReason::Complete);
}

}  // namespace weir
