// Implements weir::Runtime, on top of a Supervisor.
#include "weir/runtime.hpp"

#include <future>

#include <fmt/core.h>

#include "api/callback_log.hpp"
#include "api/concurrent_input_writer.hpp"
#include "api/runtime_config.hpp"
#include "api/shared_subscription.hpp"
#include "base/exceptions.hpp"
#include "base/text.hpp"

namespace weir {
namespace {

constexpr std::uint64_t kExceptionsLogged = 5;

Config with_options(Config config, const RuntimeOptions& options, const ConnectorKinds& connectors,
                    std::string_view standard_modules) {
  if (config.storage)
    fail_at(config.storage->where, "data_dir is for the daemon",
            "an embedded project keeps its state with Project::save and restore");
  if (config.cluster) fail_at(config.cluster->name.where, "[cluster] is for the daemon");
  if (options.queue_size == 0) throw Error("queue_size cannot be 0");
  config.module_path.insert(config.module_path.end(), options.module_path.begin(), options.module_path.end());
  if (!standard_modules.empty()) config.module_path.emplace_back(standard_modules);
  config.registry = options.registry;
  for (const auto& [name, url] : options.stores)
    config.stores.emplace_back(NamedSettings{{name, {}}, {}}).settings.set({"redis", url});
  config.prepare(connectors);
  return config;
}

}  // namespace

class Runtime::State {
 public:
  State(Config config, const RuntimeOptions& options)
      : log_(detail::log_for(options.log)),
        config_(std::move(config)),
        topology_(compile_topology(config_, *files_, *log_)),
        queue_size_(options.queue_size),
        supervisor_(topology_, make_endpoints(config_, topology_, *files_, *log_), *log_) {
    for (const Binding& binding : topology_.bindings) {
      if (options.log) log_->info(topology_.describe(binding));
    }
    for (ProjectId id = 0; id < topology_.projects.size(); ++id) {
      const std::shared_ptr<detail::ExecutorSession>& session = supervisor_.worker(id).session();
      session->join_runtime([this, id](const std::exception_ptr& thrown) { record_exception(id, thrown); });
      projects_.push_back(Project(session));
    }
  }

  Supervisor& supervisor() { return supervisor_; }
  std::size_t queue_size() const { return queue_size_; }
  ProjectId project_named(std::string_view name) const { return config_.project_named(name, {}); }
  Project& project(ProjectId id) { return projects_[id]; }
  bool is_in_callback() const { return supervisor_.has(Worker::of_this_thread()); }

  std::pair<Worker&, std::string> find(std::string_view stream) {
    plan::StreamUri uri = stream_named(stream, {});
    return {supervisor_.worker(project_named(uri.project)), std::move(uri.path)};
  }

  void start(Supervisor::Kind kind) {
    const std::scoped_lock lock(start_mutex_);
    if (supervisor_.has_started()) throw Error("a runtime starts only once");
    if (kind == Supervisor::Kind::Recorded) {
      check_is_recorded(topology_, supervisor_.endpoints());
      if (config_.sources.empty())
        throw Error("run() reads a config's sources, and there are none: use start()");
    }
    supervisor_.start(kind);
  }

  void end(EndReason reason) {
    if (is_in_callback())
      throw Error("a callback cannot end its runtime, which would wait for that callback");
    if (reason == EndReason::Interrupted) supervisor_.stop();
    if (const std::scoped_lock lock(start_mutex_); !supervisor_.has_started())
      supervisor_.start(Supervisor::Kind::Live);
    const std::scoped_lock lock(end_mutex_);
    if (ended_by_ == EndReason::Interrupted && reason == EndReason::Complete)
      throw Error("finish() cannot follow stop(), which has ended the projects with their windows open");
    if (ended_by_ != EndReason::None) return;
    ended_by_ = reason;
    supervisor_.drain();
    const RunResult result = supervisor_.result();
    if (!result.failures.empty()) throw Error(joined(result.failures, "\n"));
    const std::scoped_lock exception_lock(exception_mutex_);
    if (first_exception_) std::rethrow_exception(first_exception_);
  }

  void record_exception(ProjectId project, const std::exception_ptr& thrown) {
    const std::scoped_lock lock(exception_mutex_);
    if (!first_exception_) first_exception_ = thrown;
    if (++exceptions_ > kExceptionsLogged) return;
    log_->error(fmt::format("a callback of project '{}' threw: {}{}", topology_.plan(project).project,
                            message_of(thrown),
                            exceptions_ == kExceptionsLogged ? "; no more are logged" : ""));
  }

 private:
  std::unique_ptr<FileSystem> files_ = local_file_system();
  std::unique_ptr<Log> log_;
  Config config_;
  Topology topology_;
  std::size_t queue_size_;

  std::mutex start_mutex_;
  std::mutex end_mutex_;
  EndReason ended_by_ = EndReason::None;
  std::mutex exception_mutex_;
  std::exception_ptr first_exception_;
  std::uint64_t exceptions_ = 0;

  Supervisor supervisor_;
  std::vector<Project> projects_;
};

Runtime Runtime::from_file(const std::string& path, const RuntimeOptions& options,
                           const detail::ConnectorKinds& connectors, const char* standard_modules) {
  return Runtime(std::make_shared<State>(
      with_options(read_config(path, *local_file_system()), options, connectors, standard_modules), options));
}

Runtime Runtime::from_projects(const std::vector<ProjectSpec>& projects, const RuntimeOptions& options,
                               const char* standard_modules) {
  return Runtime(std::make_shared<State>(
      with_options(detail::config_of(projects), options, {}, standard_modules), options));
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
  const auto [worker, path] = state_->find(stream);
  return make_writer({state_, &state_->supervisor()}, worker,
                     match_input(*worker.session(), path, target, detail::StructUse::PushFromAnyThread),
                     state_->queue_size());
}

Subscription Runtime::attach(std::string_view stream, std::unique_ptr<detail::Subscriber> subscriber) {
  const auto [worker, path] = state_->find(stream);
  const plan::StreamId id = match_subscriber(*worker.session(), path, subscriber->target());
  return subscribe_from_any_thread({state_, &worker}, id, std::move(subscriber));
}

Row Runtime::new_row(std::string_view stream) const {
  const auto [worker, path] = state_->find(stream);
  return detail::new_row(*worker.session(), path);
}

void Runtime::run_and_wait(std::string_view project, const std::function<void(Project&)>& work) {
  const ProjectId id = state_->project_named(project);
  Worker& worker = state_->supervisor().worker(id);
  if (Worker::of_this_thread() == &worker) return work(state_->project(id));
  if (state_->is_in_callback())
    throw Error(
        fmt::format("a callback cannot wait for project '{}', which may wait for it: use post", project));
  // An exception stored in the future could be freed by the worker, which TSan reports as a race.
  std::exception_ptr failure;
  const auto done = std::make_shared<std::promise<void>>();
  const std::future<void> outcome = done->get_future();
  worker.post([&, done] {
    try {
      work(state_->project(id));
    } catch (...) {
      failure = std::current_exception();
    }
    done->set_value();
  });
  outcome.wait();
  if (failure) std::rethrow_exception(failure);
}

void Runtime::post(std::string_view project, std::function<void(Project&)> work) {
  const ProjectId id = state_->project_named(project);
  state_->supervisor().worker(id).post([&state = *state_, id, work = std::move(work)] {
    try {
      work(state.project(id));
    } catch (...) {
      state.record_exception(id, std::current_exception());
    }
  });
}

void Runtime::start() { state_->start(Supervisor::Kind::Live); }
void Runtime::stop() { state_->end(EndReason::Interrupted); }
void Runtime::finish() { state_->end(EndReason::Complete); }

void Runtime::run() {
  state_->start(Supervisor::Kind::Recorded);
  state_->end(EndReason::Complete);
}

}  // namespace weir
