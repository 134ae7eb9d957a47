#include "runtime/run.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "runtime/thread.hpp"

namespace weir {
namespace {

template <class Condition>
void wait_until(const Condition& holds) {
  while (!holds()) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

}  // namespace

Run::Run(const Topology& topology, Endpoints endpoints, Log& log, const ChannelSize& size)
    : log_(log),
      order_(topology.order),
      endpoints_(std::move(endpoints)),
      pump_threads_(endpoints_.sources.size() + endpoints_.sinks.size()) {
  for (const auto& [plan, settings] : topology.projects) {
    if (settings.cpu && !can_pin_to(*settings.cpu)) {
      fail_at(settings.cpu_at, fmt::format("project '{}' cannot run on cpu {}", plan->project, *settings.cpu),
              "the system has no such processor, or keeps this process from it");
    }
    network_.workers.emplace_back(plan, settings, log);
  }
  // A source that cannot be opened must not have cost the user an earlier output.
  for (const Endpoints::In& in : endpoints_.sources) {
    in.source->open();
    network_.sources.emplace_back(*in.source, pump_threads_, std::bind_front(&Run::note_end_of_source, this));
  }
  for (const Endpoints::Out& out : endpoints_.sinks) {
    out.sink->open();
    network_.sinks.emplace_back(*out.sink, pump_threads_, std::bind_front(&Run::note_end_or_stop, this));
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

bool Run::has(const Worker* worker) const {
  return worker != nullptr &&
         std::ranges::any_of(network_.workers, [&](const Worker& own) { return &own == worker; });
}

void Run::start(Kind kind) {
  is_live_ = kind == Kind::Live;
  for (Worker& worker : network_.workers) worker.expect_thread(is_live_);
  has_started_ = true;
  for (Worker& worker : network_.workers) {
    try {
      worker_threads_.push_back(start_thread([this, &worker] { run_worker(worker); }));
    } catch (...) {
      worker.give_up();
      worker.leave_thread();
      note_end_or_stop(std::current_exception());
    }
  }
  for (SourcePump& source : network_.sources) source.ring();
}

void Run::run_worker(Worker& worker) {
  std::exception_ptr failure;
  worker.adopt_this_thread();
  try {
    name_this_thread(worker.machine().plan().project);
    if (const auto cpu = worker.settings().cpu; cpu && !pin_this_thread(*cpu))
      throw Error(fmt::format("the system no longer allows cpu {}", *cpu));
    for (Doorbell& bell = worker.bell(); !worker.has_ended();) {
      const Doorbell::Ticket ticket = bell.ticket();
      const auto pause = worker.work();
      if (!pause) continue;
      if (pause->conduit != nullptr) waits_.note_wait(bell, ticket, *pause->conduit);
      worker.settings().busy_poll ? bell.spin_past(ticket, pause->until)
                                  : bell.wait_past(ticket, pause->until);
    }
  } catch (...) {
    failure = std::current_exception();
    is_broken_ = true;
    worker.give_up();
  }
  worker.leave_thread();
  note_end_or_stop(failure);
}

void Run::note_end(const std::exception_ptr& failure) {
  if (failure) is_broken_ = true;
  if (failure && is_live_) log_.error(message_of(failure));
  const std::scoped_lock lock(mutex_);
  if (failure) failures_.push_back(message_of(failure));
  if (--running_ == 0) has_ended_.notify_all();
}

void Run::note_end_of_source(const std::exception_ptr& failure) {
  note_end(failure);
  --running_sources_;
}

void Run::note_end_or_stop(const std::exception_ptr& failure) {
  if (failure && !is_live_) stop();
  note_end(failure);
}

void Run::stop() {
  is_broken_ = true;
  for (SourcePump& source : network_.sources) source.stop();
}

// What is done is read first. If no more has been accepted even after that, nothing was under way in between.
bool Run::is_quiet() const {
  std::vector<std::optional<std::uint64_t>> done;
  for (const Worker& worker : network_.workers)
    done.push_back(worker.has_ended() ? std::nullopt : std::optional(worker.done()));
  return std::ranges::equal(done, network_.workers, [](const auto& count, const Worker& worker) {
    return !count || *count == worker.accepted();
  });
}

// A callback may push to any project, so none ends while a row is under way anywhere.
void Run::drain() {
  if (!is_live_) return;
  for (Worker& worker : network_.workers) worker.inbox().move_on_to(Inbox::Access::Workers);
  wait_until([this] { return running_sources_ == 0; });
  for (const ProjectId project : order_) {
    wait_until([this] { return is_quiet(); });
    worker(project).request_end(is_broken_ ? Ending::Broken : Ending::Complete);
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
  for (const Worker& worker : network_.workers) {
    const FaultCounts& faults = worker.machine().faults();
    result.faults.rejected += faults.rejected;
    result.faults.failed += faults.failed;
    result.faults.unread += faults.unread;
    result.faults.unrun_timers += faults.unrun_timers;
    result.late_rows_accepted += worker.machine().late_rows_accepted();
  }
  return result;
}

void check_needs_no_wall_clock(const Topology& topology) {
  for (const auto& [plan, settings] : topology.projects) {
    if (settings.machine.clock != ClockKind::Arrival) continue;
    fail_at(settings.clock_at,
            fmt::format("project '{}' has the arrival clock, which only a live run has", plan->project),
            "over files, the event clock gives each row the time in its TIME column");
  }
}

}  // namespace weir
