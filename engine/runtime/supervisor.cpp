#include "runtime/supervisor.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/exceptions.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "formats/row_converter.hpp"
#include "runtime/journal_reading.hpp"

namespace weir {

Supervisor::Supervisor(const Topology& topology, Endpoints endpoints, Log& log, const ChannelSize& size,
                       DataFolder* data)
    : log_(log), size_(size), data_(data), order_(topology.order) {
  for (const CompiledProject& project : topology.projects)
    graph_.workers.push_back(new_worker(project, data != nullptr
                                                     ? data->config().drops_of(project.plan->project)
                                                     : std::vector<std::string>()));
  PausedProjects projects(graph_, WorkerPause::Deadline::max());
  for (ProjectId project = 0; project < topology.projects.size(); ++project) {
    if (const auto& old_code = projects(project).instance().plan_before_edit())
      check_bound_columns(topology, project, *old_code, log);
  }
  connect_all(graph_, topology, std::move(endpoints), std::ref(projects), size);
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
  return std::make_shared<Worker>(
      project, log_, group_,
      data_ != nullptr && !project.partition_plan
          ? Durability{data_->open(name), std::move(drops), data_->config().rebuild}
          : Durability{});
}

// Every worker gets its loop before any runs, as a callback may push to any other project.
void Supervisor::start(Kind kind) {
  is_live_ = kind != Kind::Recorded;
  std::vector<WorkerLoop> loops;
  for (const auto& worker : graph_.workers) loops.emplace_back(*worker, kind);
  has_started_ = true;
  ++running_;
  for (const WorkerLoop& loop : loops) start_worker(loop);
  start_new_drivers();
  record_end(nullptr);
}

void Supervisor::start_worker(const WorkerLoop& loop) {
  ++running_;
  worker_threads_.push_back(loop.start(std::bind_front(&Supervisor::record_end_or_stop, this)));
}

void Supervisor::start_new_drivers() {
  const auto is_new = [](const auto& driven) {
    return !driven.thread.joinable() && !driven.driver->has_ended();
  };
  for (WorkerGraph::Out& out : graph_.sinks) {
    if (!is_new(out)) continue;
    ++running_;
    out.thread = out.driver->start([this](const std::exception_ptr& failure) {
      if (failure) has_unwritten_rows_ = true;
      record_end_or_stop(failure);
    });
  }
  for (WorkerGraph::In& in : graph_.sources) {
    if (!is_new(in)) continue;
    ++running_;
    ++running_sources_;
    in.thread = in.driver->start([this](const std::exception_ptr& failure) {
      if (failure) is_interrupted_ = true;
      --running_sources_;
      record_end(failure);
    });
  }
}

template <class Condition>
void Supervisor::remove_drivers(const Condition& is_removed) {
  const auto move_aside = [&](auto& all, auto& removed) {
    removed.remove_if([](const auto& driven) { return driven.driver->has_ended(); });
    for (auto driven = all.begin(); driven != all.end();) {
      const auto next = std::next(driven);
      if (is_removed(*driven)) {
        driven->driver->stop();
        driven->driver->health().retire();
        removed.splice(removed.end(), all, driven);
      }
      driven = next;
    }
  };
  move_aside(graph_.sources, removed_.sources);
  move_aside(graph_.sinks, removed_.sinks);
}

// Replaces the project's channels and remote bindings after a deploy. A connector stays, and so keeps its
// connection, if its stream has the same columns.
void Supervisor::rebind(Change& change, PausedProjects& projects) {
  const auto stays = [&](const Endpoint& old, const Connector& connector, auto& wanted, auto member) {
    const auto same = std::ranges::find_if(wanted, [&](const auto& each) {
      return each.stream == old.stream && (each.*member)->name() == connector.name();
    });
    const auto schema_in = [&](const Topology& topology) -> const Schema& {
      const plan::Plan& plan = topology.plan(change.project);
      return plan.schema_of(plan.stream_at(old.stream, {}));
    };
    if (same == wanted.end() || RowConverter::is_needed(schema_in(change.running), schema_in(change.next)))
      return false;
    wanted.erase(same);
    return true;
  };
  const std::shared_ptr<Worker>& worker = graph_.workers[change.project];
  remove_drivers(Overloaded{
      [&](const WorkerGraph::In& in) {
        if (in.worker != worker || !in.endpoint.is_binding() ||
            stays(in.endpoint, *in.endpoint.source, change.remote.sources, &Endpoints::In::source))
          return false;
        // A successor resumes after the rows that have run by now, so no more of these may run.
        RunningProject& project = projects(change.project);
        project.inputs().abandon(in.driver->channel());
        const auto succeeds = [&](const Endpoints::In& added) { return added.stream == in.endpoint.stream; };
        if (project.journal() == nullptr && std::ranges::any_of(change.remote.sources, succeeds))
          in.driver->health().report_gap(0, "a deploy connects it anew, and the rows on the way are lost");
        return true;
      },
      [&](const WorkerGraph::Out& out) {
        if (out.worker != worker || !out.endpoint.is_binding() ||
            stays(out.endpoint, *out.endpoint.sink, change.remote.sinks, &Endpoints::Out::sink))
          return false;
        projects(change.project).outputs().close_those_of(out.driver.get());
        return true;
      }});
  order_ = change.next.order;
  reconnect(change.project, graph_, change.running, change.next, std::move(change.remote), std::ref(projects),
            size_);
}

void Supervisor::add_project(Change change) {
  {
    DeployBarrier barrier(graph_, group_->changes, change.running, change.next, change.project);
    barrier.pause_downstream();
    const std::shared_ptr<Worker> worker = new_worker(change.next.projects.back(), std::move(change.drops));
    WorkerPause(*worker, pause_deadline()).project().flush();
    graph_.workers.push_back(worker);
    rebind(change, barrier.projects());
  }
  start_worker(WorkerLoop(*graph_.workers.back(), Kind::Live));
  start_new_drivers();
}

PendingVersion Supervisor::pending_version(const Change& change, RunningProject& project) {
  const CompiledProject& code = change.next.projects[change.project];
  check_cpu(code.settings, code.plan->project);
  if (project.has_ended())
    throw ProjectBusy(fmt::format(
        "project '{}' has failed, so its state is not whole: restart, or undeploy it", code.plan->project));
  PendingVersion next = project.instance().pending_version(code, change.drops);
  if (const std::set<std::string>& idle = next.migration->tables().unused_drops; !idle.empty())
    fail_at({}, fmt::format("--drop {} names no table, and no column that would be lost",
                            excerpt(*idle.begin())));
  return next;
}

Supervisor::Trial Supervisor::try_replacing(const Change& change, const std::set<std::string>& streams) {
  Worker& worker = *graph_.workers[change.project];
  std::optional<WorkerPause> pause(std::in_place, worker, pause_deadline());
  RunningProject& project = pause->project();
  PendingVersion next = pending_version(change, project);
  if (change.on_pause) change.on_pause(project);
  const bool needs_rebuild = project.instance().needs_rebuild(next, change.rebuild);
  if (project.journal() == nullptr) return {StateChanges::of(next), std::nullopt};
  const JournalReading reading(worker, project, change.stop, change.warnings);
  pause.reset();
  if (needs_rebuild) {
    next.rebuild = reading.rebuild(next.project, next.migration->missing(), change.rebuild);
    next.rebuild->check_columns();
  }
  return {StateChanges::of(next), reading.compare(next.project, streams)};
}

// If the first pause shows that state must be rebuilt, the projects run on meanwhile, and are paused again.
StateChanges Supervisor::replace_project(Change change) {
  std::optional<JournalReading> reading;
  std::shared_ptr<Rebuild> rebuild;
  while (true) {
    std::optional<DeployBarrier> barrier(std::in_place, graph_, group_->changes, change.running, change.next,
                                         change.project);
    barrier->pause_upstream();
    RunningProject& changed = barrier->projects()(change.project);
    PendingVersion next = pending_version(change, changed);
    if (!rebuild && changed.instance().needs_rebuild(next, change.rebuild)) {
      reading.emplace(*graph_.workers[change.project], changed, change.stop, change.warnings);
      barrier.reset();
      std::vector<plan::NodeId> missing = std::exchange(next.migration, std::nullopt)->missing();
      rebuild = reading->rebuild(next.project, std::move(missing), change.rebuild);
      continue;
    }
    if (change.on_pause) change.on_pause(changed);
    next.rebuild = rebuild;
    StateChanges changes = StateChanges::of(next);
    changed.prepare(next);
    barrier->pause_downstream();
    changed.adopt(std::move(next));
    if (change.on_new_code) change.on_new_code(changed);
    rebind(change, barrier->projects());
    start_new_drivers();
    return changes;
  }
}

void Supervisor::remove_project(ProjectId project, const Topology& rest) {
  const std::shared_ptr<Worker> removed = graph_.workers[project];
  remove_drivers([&](const auto& driven) { return driven.worker == removed; });
  removed->begin_shutdown();
  removed->post([](RunningProject& own) {
    if (!own.has_ended()) own.run_or_fail([&] { own.instance().run_waiting_rows(); });
  });
  std::erase_if(graph_.bindings, [&](const auto& binding) {
    return binding.first.first == removed->name() || binding.first.second == removed->name();
  });
  removed->request_end(EndReason::Interrupted);
  const auto position = static_cast<std::ptrdiff_t>(project);
  worker_threads_.erase(worker_threads_.begin() + position);
  graph_.workers.erase(graph_.workers.begin() + position);
  order_ = rest.order;

  // A sink stores its position in the project's folder, which is moved away next.
  // One that is blocked on a pipe stores none, and is not waited for.
  removed_.sinks.remove_if([&](const WorkerGraph::Out& out) {
    return out.worker == removed && (out.endpoint.sink->id() || out.endpoint.sink->is_live());
  });
  removed_.sources.remove_if([&](const WorkerGraph::In& in) { return in.worker == removed; });
}

void Supervisor::record_end(const std::exception_ptr& failure) {
  if (failure) {
    is_interrupted_ = true;
    if (is_live_) log_.error(message_of(failure));
    const std::scoped_lock lock(mutex_);
    failures_.push_back(message_of(failure));
  }
  --running_;
  group_->changes.notify();
  ended_.notify();
}

void Supervisor::record_end_or_stop(const std::exception_ptr& failure) {
  if (failure && is_stopping_) has_unwritten_rows_ = true;
  if (failure && !is_live_) stop();
  record_end(failure);
}

void Supervisor::await_recorded(const Worker& worker) const {
  group_->changes.wait_until([&] { return worker.status().phase > WorkerStatus::Phase::ReadingRecorded; });
}

void Supervisor::stop() {
  is_interrupted_ = is_stopping_ = true;
  for (const auto& worker : graph_.workers) worker->begin_shutdown();
  for (const WorkerGraph::In& in : graph_.sources) in.driver->stop();
  for (const WorkerGraph::Out& out : graph_.sinks) out.driver->stop();
}

// Whether no row is in flight anywhere. All the `done` counts are read first: if the `accepted` counts still
// equal them afterwards, every worker was idle in between.
bool Supervisor::is_quiescent() const {
  std::vector<std::optional<std::uint64_t>> done;
  for (const auto& worker : graph_.workers)
    done.push_back(worker->has_ended() ? std::nullopt : std::optional(worker->status().done.load()));
  return std::ranges::equal(done, graph_.workers, [](const auto& count, const auto& worker) {
    return !count || *count == worker->accepted();
  });
}

// A callback may push to any project, so no project ends while a row is in flight anywhere. Publishers end
// first.
void Supervisor::drain() {
  if (!is_live_) return;
  for (const auto& worker : graph_.workers) worker->mailbox().advance_access(Mailbox::Access::Workers);
  for (const WorkerGraph::In& in : graph_.sources) {
    if (in.endpoint.source->is_live()) in.driver->stop();
  }
  for (const WorkerGraph::Out& out : graph_.sinks) {
    if (out.endpoint.sink->is_live()) out.driver->stop();
  }
  Notifier& changes = group_->changes;
  changes.wait_until([this] { return running_sources_ == 0; });
  for (const ProjectId project : order_) {
    changes.wait_until([this] { return is_quiescent(); });
    graph_.workers[project]->post([](RunningProject& own) { own.clock().freeze(); });
  }
  changes.wait_until([this] { return is_quiescent(); });
  for (const WorkerGraph::Out& out : graph_.sinks) out.driver->request_last_reports();
  for (const WorkerGraph::Out& out : graph_.sinks) out.driver->await_last_reports();
  for (const ProjectId project : order_) {
    changes.wait_until([this] { return is_quiescent(); });
    const bool has_failed = std::ranges::any_of(graph_.workers, &Worker::has_failed);
    Worker& worker = *graph_.workers[project];
    worker.request_end(is_interrupted_ || has_failed ? EndReason::Interrupted : EndReason::Complete);
    changes.wait_until([&] { return worker.has_ended(); });
  }
}

Progress Supervisor::progress() const {
  Progress all{0, 0};
  for (const WorkerGraph::In& in : graph_.sources) {
    const auto [done, total] = in.driver->progress();
    if (!total) return {};
    // Sources count in units of their own, so each has an equal share.
    constexpr std::uint64_t kShare = 1000;
    all = {all.done + (done >= *total ? kShare : done * kShare / *total), all.total.value_or(0) + kShare};
  }
  return all;
}

std::uint64_t Supervisor::rows_read() const {
  std::uint64_t rows = 0;
  for (const WorkerGraph::In& in : graph_.sources) rows += in.driver->rows();
  return rows;
}

bool Supervisor::ends_within(std::chrono::milliseconds time) {
  return ended_.wait_until([this] { return running_ == 0; }, std::chrono::steady_clock::now() + time);
}

void Supervisor::join() {
  ended_.wait_until([this] { return running_ == 0; });
  worker_threads_.clear();
  for (WorkerGraph* graph : {&graph_, &removed_}) {
    for (WorkerGraph::In& in : graph->sources) in.thread = {};
    for (WorkerGraph::Out& out : graph->sinks) out.thread = {};
  }
}

RunResult Supervisor::result() {
  join();
  RunResult result{.rows_read = rows_read(),
                   .faults = {},
                   .failures = failures_,
                   .has_unwritten_rows = has_unwritten_rows_};
  // The failures were recorded in whatever order the threads ran.
  std::ranges::sort(result.failures);
  for (const WorkerGraph::Out& out : graph_.sinks) {
    result.rows_written += out.driver->rows();
    result.has_unwritten_rows |= out.driver->has_unwritten_rows();
    if (!is_live_ && failures_.empty() &&
        (out.driver->has_unwritten_rows() || out.driver->health().status().gaps != 0))
      result.failures.push_back(out.endpoint.sink->name() + ": not all rows could be written");
  }
  for (const auto& worker : graph_.workers) {
    const ProjectStats stats = worker->status().stats();
    result.faults.rejected += stats.faults.rejected;
    result.faults.failed += stats.faults.failed;
    result.faults.unread += stats.faults.unread;
    result.faults.unrun_timers += stats.faults.unrun_timers;
    result.late_rows_accepted += stats.late_rows;
  }
  return result;
}

}  // namespace weir
