#include "runtime/run.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/exceptions.hpp"

namespace weir {
namespace {

template <class Condition>
void wait_until(const Condition& holds) {
  while (!holds()) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

}  // namespace

Run::Run(const Topology& topology, Endpoints endpoints, Log& log, const ChannelSize& size)
    : log_(log),
      size_(size),
      order_(topology.order),
      endpoints_(std::move(endpoints)),
      pump_threads_(endpoints_.sources.size() + endpoints_.sinks.size()) {
  for (const CompiledProject& project : topology.projects) network_.workers.push_back(new_worker(project));
  const auto reporting = [this](ProjectId project, auto note) {
    return [this, note, weak = std::weak_ptr(network_.workers[project])](const std::exception_ptr& failure) {
      if (const auto worker = weak.lock(); worker && failure)
        worker->note_connector_failure(message_of(failure));
      (this->*note)(failure);
    };
  };
  // A source that cannot be opened must not have cost the user an earlier output.
  for (const Endpoints::In& in : endpoints_.sources) {
    in.source->open();
    network_.sources.emplace_back(*in.source, pump_threads_, reporting(in.project, &Run::note_end_of_source));
  }
  for (const Endpoints::Out& out : endpoints_.sinks) {
    out.sink->open();
    network_.sinks.emplace_back(*out.sink, pump_threads_, reporting(out.project, &Run::note_end_or_stop));
  }
  lay_channels(network_, topology, endpoints_, size);
  running_ = network_.workers.size() + network_.sources.size() + network_.sinks.size();
  running_sources_ = network_.sources.size();
  worker_threads_.reserve(network_.workers.size());
}

Run::~Run() {
  stop();
  if (!has_started_) start(Kind::Live);
  drain();
  join();
}

std::shared_ptr<Worker> Run::new_worker(const CompiledProject& project) {
  check_cpu(project.settings, project.plan->project);
  return std::make_shared<Worker>(project.plan, project.settings, log_, this);
}

void Run::start(Kind kind) {
  is_live_ = kind != Kind::Recorded;
  for (const auto& worker : network_.workers) worker->expect_thread(kind);
  has_started_ = true;
  for (const Endpoints::Live& live : endpoints_.live) start_live(live);
  for (const auto& worker : network_.workers)
    worker_threads_.push_back(start_worker(*worker, waits_, std::bind_front(&Run::note_end_or_stop, this)));
  for (SourcePump& source : network_.sources) source.ring();
}

void Run::start_live(const Endpoints::Live& live) {
  const std::scoped_lock lock(mutex_);
  ++running_;
  running_sources_ += live.is_source ? 1 : 0;
  live.connector->start(
      std::bind_front(live.is_source ? &Run::note_end_of_source : &Run::note_end, this, nullptr));
}

void Run::add_project(const Topology& topology, Endpoints own) {
  const std::shared_ptr<Worker> worker = new_worker(topology.projects.back());
  network_.workers.push_back(worker);
  order_ = topology.order;
  lay_channels_of(network_.workers.size() - 1, network_, topology, own, size_);
  {
    const std::scoped_lock lock(mutex_);
    ++running_;
  }
  worker->expect_thread(Kind::Live);
  worker_threads_.push_back(start_worker(*worker, waits_, std::bind_front(&Run::note_end_or_stop, this)));
  for (Endpoints::Live& live : own.live) start_live(endpoints_.live.emplace_back(std::move(live)));
}

void Run::remove_project(ProjectId project, const Topology& rest) {
  Worker& removed = worker(project);
  std::erase_if(endpoints_.live, [&](const Endpoints::Live& live) {
    if (live.project == project) live.connector->stop();
    return live.project == project;
  });
  for (Endpoints::Live& live : endpoints_.live) live.project -= live.project > project ? 1 : 0;
  removed.hurry();
  removed.request_end(Ending::Broken);
  const auto position = static_cast<std::ptrdiff_t>(project);
  worker_threads_.erase(worker_threads_.begin() + position);
  network_.workers.erase(network_.workers.begin() + position);
  order_ = rest.order;
}

void Run::note_end(const std::exception_ptr& failure) {
  if (failure) is_broken_ = true;
  if (failure && is_live_) log_.error(message_of(failure));
  const std::scoped_lock lock(mutex_);
  if (failure) failures_.push_back(message_of(failure));
  if (--running_ == 0) has_ended_.notify_all();
}

void Run::note_end_of_source(const std::exception_ptr& failure) {
  if (failure) is_broken_ = true;
  --running_sources_;
  note_end(failure);
}

void Run::note_end_or_stop(const std::exception_ptr& failure) {
  if (failure && !is_live_) stop();
  note_end(failure);
}

void Run::stop() {
  is_broken_ = true;
  for (SourcePump& source : network_.sources) source.stop();
  for (const Endpoints::Live& live : endpoints_.live) live.connector->stop();
  for (const auto& worker : network_.workers) worker->hurry();
}

// What is done is read first. If no more has been accepted even after that, nothing was under way in between.
bool Run::is_quiet() const {
  std::vector<std::optional<std::uint64_t>> done;
  for (const auto& worker : network_.workers)
    done.push_back(worker->has_ended() ? std::nullopt : std::optional(worker->done()));
  return std::ranges::equal(done, network_.workers, [](const auto& count, const auto& worker) {
    return !count || *count == worker->accepted();
  });
}

// A callback may push to any project, so none ends while a row is under way anywhere.
void Run::drain() {
  if (!is_live_) return;
  for (const auto& worker : network_.workers) worker->inbox().move_on_to(Inbox::Access::Workers);
  for (std::size_t i = 0; i < endpoints_.sources.size(); ++i) {
    if (endpoints_.sources[i].source->is_live()) network_.sources[i].stop();
  }
  for (const Endpoints::Live& live : endpoints_.live) live.connector->stop();
  wait_until([this] { return running_sources_ == 0; });
  for (const ProjectId project : order_) {
    wait_until([this] { return is_quiet(); });
    worker(project).wind_down();
  }
  for (const ProjectId project : order_) {
    wait_until([this] { return is_quiet(); });
    const bool has_failed =
        std::ranges::any_of(network_.workers, [](const auto& each) { return each->has_failed(); });
    worker(project).request_end(is_broken_ || has_failed ? Ending::Broken : Ending::Complete);
    wait_until([&] { return worker(project).has_ended(); });
  }
}

Progress Run::progress() const {
  Progress all{0, 0};
  for (const SourcePump& source : network_.sources) {
    const auto [done, total] = source.progress();
    if (!total) return {};
    // Sources count in units of their own, so each has an equal share.
    constexpr std::uint64_t kShare = 1000;
    all = {all.done + (done >= *total ? kShare : done * kShare / *total), all.total.value_or(0) + kShare};
  }
  return all;
}

std::uint64_t Run::rows_read() const {
  std::uint64_t rows = 0;
  for (const SourcePump& source : network_.sources) rows += source.rows();
  return rows;
}

bool Run::ends_within(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  return has_ended_.wait_for(lock, time, [this] { return running_ == 0; });
}

void Run::join() {
  {
    std::unique_lock lock(mutex_);
    has_ended_.wait(lock, [this] { return running_ == 0; });
  }
  worker_threads_.clear();
  pump_threads_.join();
}

RunResult Run::result() {
  join();
  RunResult result{.rows_read = rows_read(), .faults = {}, .failures = failures_};
  // They were noted in whatever order the threads ran.
  std::ranges::sort(result.failures);
  for (const SinkPump& sink : network_.sinks) result.rows_written += sink.rows();
  for (const auto& worker : network_.workers) {
    const FaultCounts& faults = worker->machine().faults();
    result.faults.rejected += faults.rejected;
    result.faults.failed += faults.failed;
    result.faults.unread += faults.unread;
    result.faults.unrun_timers += faults.unrun_timers;
    result.late_rows_accepted += worker->machine().late_rows_accepted();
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
  for (const auto& [plan, settings] : topology.projects) {
    if (settings.machine.clock != ClockKind::Arrival) continue;
    fail_at(settings.clock_at,
            fmt::format("project '{}' has the arrival clock, which only a live run has", plan->project),
            "over files, the event clock gives each row the time in its TIME column");
  }
}

}  // namespace weir
