#include "runtime/run.hpp"

#include <algorithm>

#include "runtime/thread.hpp"

namespace weir {
namespace {

std::string message_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception of an unknown type";
  }
}

}  // namespace

Run::Run(const Topology& topology, Endpoints endpoints, Log& log, const ChannelSize& size)
    : endpoints_(std::move(endpoints)), pump_threads_(endpoints_.sources.size() + endpoints_.sinks.size()) {
  for (const auto& [plan, settings] : topology.projects)
    network_.workers.emplace_back(plan, settings.machine, log);
  // A source that cannot be opened must not have cost the user an earlier output.
  for (const Endpoints::In& in : endpoints_.sources) {
    in.source->open();
    network_.sources.emplace_back(*in.source, pump_threads_, std::bind_front(&Run::note_end, this));
  }
  for (const Endpoints::Out& out : endpoints_.sinks) {
    out.sink->open();
    network_.sinks.emplace_back(*out.sink, pump_threads_, std::bind_front(&Run::note_end_or_stop, this));
  }
  lay_channels(network_, topology, endpoints_, size);
  start();
}

Run::~Run() {
  stop();
  join();
}

void Run::start() {
  worker_threads_.reserve(network_.workers.size());
  running_ = network_.workers.size() + network_.sources.size() + network_.sinks.size();
  for (Worker& worker : network_.workers) {
    try {
      worker_threads_.push_back(start_thread([this, &worker] { run_worker(worker); }));
    } catch (...) {
      worker.give_up();
      note_end_or_stop(std::current_exception());
    }
  }
  for (SourcePump& source : network_.sources) source.ring();
}

void Run::run_worker(Worker& worker) {
  try {
    while (!worker.has_ended()) {
      const Doorbell::Ticket ticket = worker.bell().ticket();
      if (Channel* awaited = worker.work()) waits_.sleep(worker.bell(), ticket, *awaited);
    }
    note_end(nullptr);
  } catch (...) {
    worker.give_up();
    note_end_or_stop(std::current_exception());
  }
}

void Run::note_end(const std::exception_ptr& failure) {
  const std::scoped_lock lock(mutex_);
  if (failure) failures_.push_back(message_of(failure));
  if (--running_ == 0) has_ended_.notify_all();
}

void Run::note_end_or_stop(const std::exception_ptr& failure) {
  if (failure) stop();
  note_end(failure);
}

void Run::stop() {
  for (SourcePump& source : network_.sources) source.stop();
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
    result.late_rows_accepted += worker.machine().late_rows_accepted();
  }
  return result;
}

}  // namespace weir
