#include "runtime/supervisor.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "base/text.hpp"
#include "runtime/deploy_barrier.hpp"

namespace weir {
namespace {

template <class Condition>
void wait_until(const Condition& holds) {
  while (!holds()) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

}  // namespace

Supervisor::Supervisor(const Topology& topology, Endpoints endpoints, Log& log, const ChannelSize& size,
                       DataFolder* data)
    : log_(log),
      size_(size),
      data_(data),
      order_(topology.order),
      endpoints_(std::move(endpoints)),
      driver_threads_(endpoints_.sources.size() + endpoints_.sinks.size()) {
  for (const CompiledProject& project : topology.projects)
    graph_.workers.push_back(new_worker(
        project, data != nullptr ? data->drops_for(project.plan->project) : std::vector<std::string>()));
  for (ProjectId project = 0; project < topology.projects.size(); ++project) {
    if (const auto& old_code = worker(project).plan_before_edit())
      check_bound_columns(topology, project, *old_code, log);
  }
  const auto reporting = [this](ProjectId project, auto on_end) {
    return [this, on_end, weak = std::weak_ptr(graph_.workers[project])](const std::exception_ptr& failure) {
      if (const auto worker = weak.lock(); worker && failure)
        worker->record_connector_failure(message_of(failure));
      (this->*on_end)(failure);
    };
  };
  open_endpoints(graph_, endpoints_);
  for (const Endpoints::In& in : endpoints_.sources)
    graph_.sources.emplace_back(*in.source, driver_threads_,
                                reporting(in.project, &Supervisor::record_end_of_source));
  for (const Endpoints::Out& out : endpoints_.sinks)
    graph_.sinks.emplace_back(*out.sink, driver_threads_,
                              reporting(out.project, &Supervisor::record_end_of_sink));
  connect_channels(graph_, topology, endpoints_, size);
  running_ = graph_.workers.size() + graph_.sources.size() + graph_.sinks.size();
  running_sources_ = graph_.sources.size();
  worker_threads_.reserve(graph_.workers.size());
}

Supervisor::~Supervisor() {
  stop();
  if (!has_started_) start(Kind::Live);
  drain();
  join();
}

std::shared_ptr<Worker> Supervisor::new_worker(const CompiledProject& project,
                                               std::vector<std::string> drops) {
  const std::string& name = project.plan->project;
  check_cpu(project.settings, name);
  return std::make_shared<Worker>(project, log_, this,
                                  data_ != nullptr && !project.partition_plan
                                      ? Durability{data_->open(name), std::move(drops)}
                                      : Durability{});
}

void Supervisor::start(Kind kind) {
  is_live_ = kind != Kind::Recorded;
  for (const auto& worker : graph_.workers) worker->expect_thread(kind);
  has_started_ = true;
  for (const Endpoints::Live& live : endpoints_.live) start_live(live);
  for (const auto& worker : graph_.workers)
    worker_threads_.push_back(
        start_worker(*worker, deadlock_detector_, std::bind_front(&Supervisor::record_end_or_stop, this)));
  for (SourceDriver& source : graph_.sources) source.wake();
}

void Supervisor::start_live(const Endpoints::Live& live) {
  const std::scoped_lock lock(mutex_);
  ++running_;
  running_sources_ += live.is_source ? 1 : 0;
  std::jthread thread = live.connector->start(std::bind_front(
      live.is_source ? &Supervisor::record_end_of_source : &Supervisor::record_end, this, nullptr));
  if (thread.joinable()) connector_threads_.push_back(std::move(thread));
}

// Replaces the project's channels and remote bindings after a deploy. A connector stays, and so keeps its
// connection, if its stream has the same columns.
void Supervisor::rebind(Change& change) {
  const auto stays = [&](const Endpoints::Live& old) {
    const auto same = std::ranges::find_if(change.remote, [&](const Endpoints::Live& wanted) {
      return wanted.stream == old.stream && wanted.is_source == old.is_source &&
             wanted.connector->name() == old.connector->name();
    });
    const auto schema_in = [&](const Topology& topology) -> const Schema& {
      const plan::Plan& plan = topology.plan(change.project);
      return plan.schema_of(plan.stream_at(old.stream, {}));
    };
    if (same == change.remote.end() ||
        RowConverter::is_needed(schema_in(change.running), schema_in(change.next)))
      return false;
    change.remote.erase(same);
    return true;
  };
  std::erase_if(endpoints_.live, [&](const Endpoints::Live& old) {
    if (old.project != change.project || !old.is_binding || stays(old)) return false;
    old.connector->stop();
    worker(change.project).close_outputs_of(*old.connector);
    return true;
  });
  order_ = change.next.order;
  reconnect_channels_of(change.project, graph_, change.next, change.remote, size_);
  for (Endpoints::Live& live : change.remote) start_live(endpoints_.live.emplace_back(std::move(live)));
}

void Supervisor::add_project(Change change) {
  DeployBarrier barrier(graph_, change.running, change.project, change.deadline);
  barrier.pause_downstream(change.next);
  const std::shared_ptr<Worker> worker = new_worker(change.next.projects.back(), std::move(change.drops));
  worker->flush();
  graph_.workers.push_back(worker);
  rebind(change);
  {
    const std::scoped_lock lock(mutex_);
    ++running_;
  }
  worker->expect_thread(Kind::Live);
  worker_threads_.push_back(
      start_worker(*worker, deadlock_detector_, std::bind_front(&Supervisor::record_end_or_stop, this)));
}

std::set<std::string> Supervisor::replace_project(Change change, bool is_dry_run) {
  Worker& changed = worker(change.project);
  const CompiledProject& project = change.next.projects[change.project];
  check_cpu(project.settings, changed.name());
  DeployBarrier barrier(graph_, change.running, change.project, change.deadline);
  is_dry_run ? barrier.pause_project() : barrier.pause_upstream();
  if (changed.has_ended())
    throw ProjectBusy(fmt::format(
        "project '{}' has failed, so its state is not whole: start the daemon again, or undeploy it",
        changed.name()));
  PendingVersion next = changed.pending_version(project, std::move(change.drops));
  if (const std::set<std::string>& idle = next.migration.unused_drops; !idle.empty())
    fail_at({}, fmt::format("--drop {} names no table, and no column that would be lost",
                            excerpt(*idle.begin())));
  std::set<std::string> emptied = next.migration.emptied;
  if (is_dry_run) return emptied;
  changed.prepare(next);
  barrier.pause_downstream(change.next);
  changed.adopt(std::move(next));
  rebind(change);
  return emptied;
}

void Supervisor::remove_project(ProjectId project, const Topology& rest) {
  Worker& removed = worker(project);
  std::erase_if(endpoints_.live, [&](const Endpoints::Live& live) {
    if (live.project == project) live.connector->stop();
    return live.project == project;
  });
  for (Endpoints::Live& live : endpoints_.live) live.project -= live.project > project ? 1 : 0;
  removed.begin_shutdown();
  removed.post([&removed] {
    if (!removed.has_ended()) removed.run_waiting_rows();
  });
  std::erase_if(graph_.bindings, [&](const auto& binding) {
    return binding.first.first == removed.name() || binding.first.second == removed.name();
  });
  removed.request_end(EndReason::Interrupted);
  const auto position = static_cast<std::ptrdiff_t>(project);
  worker_threads_.erase(worker_threads_.begin() + position);
  graph_.workers.erase(graph_.workers.begin() + position);
  order_ = rest.order;
}

void Supervisor::record_end(const std::exception_ptr& failure) {
  if (failure) is_interrupted_ = true;
  if (failure && is_live_) log_.error(message_of(failure));
  const std::scoped_lock lock(mutex_);
  if (failure) failures_.push_back(message_of(failure));
  if (--running_ == 0) has_ended_.notify_all();
}

void Supervisor::record_end_of_source(const std::exception_ptr& failure) {
  if (failure) is_interrupted_ = true;
  --running_sources_;
  record_end(failure);
}

void Supervisor::record_end_of_sink(const std::exception_ptr& failure) {
  if (failure) has_unwritten_rows_ = true;
  record_end_or_stop(failure);
}

void Supervisor::record_end_or_stop(const std::exception_ptr& failure) {
  if (failure && is_stopping_) has_unwritten_rows_ = true;
  if (failure && !is_live_) stop();
  record_end(failure);
}

std::uint64_t Supervisor::gaps_of_live_sinks() const {
  std::uint64_t gaps = 0;
  for (const Endpoints::Live& live : endpoints_.live)
    gaps += live.is_source ? 0 : live.connector->counts().gaps.load();
  return gaps;
}

void Supervisor::stop() {
  is_interrupted_ = true;
  if (!is_stopping_.exchange(true)) gaps_before_stop_ = gaps_of_live_sinks();
  for (const auto& worker : graph_.workers) worker->begin_shutdown();
  for (SourceDriver& source : graph_.sources) source.stop();
  for (const Endpoints::Live& live : endpoints_.live) live.connector->stop();
}

// Whether no row is in flight anywhere. All the `done` counts are read first: if the `accepted` counts still
// equal them afterwards, every worker was idle in between.
bool Supervisor::is_quiescent() const {
  std::vector<std::optional<std::uint64_t>> done;
  for (const auto& worker : graph_.workers)
    done.push_back(worker->has_ended() ? std::nullopt : std::optional(worker->done()));
  return std::ranges::equal(done, graph_.workers, [](const auto& count, const auto& worker) {
    return !count || *count == worker->accepted();
  });
}

// A callback may push to any project, so no project ends while a row is in flight anywhere. Publishers end
// first.
void Supervisor::drain() {
  if (!is_live_) return;
  for (const auto& worker : graph_.workers) worker->mailbox().advance_access(Mailbox::Access::Workers);
  for (std::size_t i = 0; i < endpoints_.sources.size(); ++i) {
    if (endpoints_.sources[i].source->is_live()) graph_.sources[i].stop();
  }
  for (const Endpoints::Live& live : endpoints_.live) live.connector->stop();
  wait_until([this] { return running_sources_ == 0; });
  for (const ProjectId project : order_) {
    wait_until([this] { return is_quiescent(); });
    worker(project).freeze_clock();
  }
  for (const ProjectId project : order_) {
    wait_until([this] { return is_quiescent(); });
    const bool has_failed =
        std::ranges::any_of(graph_.workers, [](const auto& each) { return each->has_failed(); });
    worker(project).request_end(is_interrupted_ || has_failed ? EndReason::Interrupted : EndReason::Complete);
    wait_until([&] { return worker(project).has_ended(); });
  }
}

Progress Supervisor::progress() const {
  Progress all{0, 0};
  for (const SourceDriver& source : graph_.sources) {
    const auto [done, total] = source.progress();
    if (!total) return {};
    // Sources count in units of their own, so each has an equal share.
    constexpr std::uint64_t kShare = 1000;
    all = {all.done + (done >= *total ? kShare : done * kShare / *total), all.total.value_or(0) + kShare};
  }
  return all;
}

std::uint64_t Supervisor::rows_read() const {
  std::uint64_t rows = 0;
  for (const SourceDriver& source : graph_.sources) rows += source.rows();
  return rows;
}

bool Supervisor::ends_within(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  return has_ended_.wait_for(lock, time, [this] { return running_ == 0; });
}

void Supervisor::join() {
  {
    std::unique_lock lock(mutex_);
    has_ended_.wait(lock, [this] { return running_ == 0; });
  }
  worker_threads_.clear();
  connector_threads_.clear();
  driver_threads_.join();
}

RunResult Supervisor::result() {
  join();
  RunResult result{.rows_read = rows_read(), .faults = {}, .failures = failures_};
  const auto has_postponed_rows = [](const Endpoints::Live& live) {
    return live.connector->counts().has_postponed_rows.load();
  };
  result.has_unwritten_rows = has_unwritten_rows_ ||
                              std::ranges::any_of(graph_.sinks, &SinkDriver::was_aborted) ||
                              std::ranges::any_of(endpoints_.live, has_postponed_rows) ||
                              (is_stopping_ && gaps_of_live_sinks() != gaps_before_stop_);
  // The failures were recorded in whatever order the threads ran.
  std::ranges::sort(result.failures);
  for (const SinkDriver& sink : graph_.sinks) result.rows_written += sink.rows();
  for (const auto& worker : graph_.workers) {
    const FaultCounts& faults = worker->executor().faults();
    result.faults.rejected += faults.rejected;
    result.faults.failed += faults.failed;
    result.faults.unread += faults.unread;
    result.faults.unrun_timers += faults.unrun_timers;
    result.late_rows_accepted += worker->executor().late_rows_accepted();
  }
  return result;
}

void check_is_recorded(const Topology& topology, const Endpoints& endpoints) {
  const auto refuse = [](const Location& where, const std::string& name) {
    fail_at(where, fmt::format("{} is live, and this run goes over files to their end", name),
            "use weir serve");
  };
  for (const Endpoints::Live& live : endpoints.live) refuse(live.where, live.connector->name());
  for (const Endpoints::In& in : endpoints.sources) {
    if (in.source->is_live()) refuse({}, "the followed file " + in.source->name());
  }
  for (const auto& [plan, settings, code, partition_plan] : topology.projects) {
    if (settings.executor.clock != ClockKind::Arrival) continue;
    fail_at(settings.clock_at,
            fmt::format("project '{}' has the arrival clock, which only a live run has", plan->project),
            "over files, the event clock gives each row the time in its TIME column");
  }
}

}  // namespace weir
