#include "runtime/worker/worker_thread.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/exceptions.hpp"
#include "runtime/thread.hpp"

namespace weir {
namespace {

void run(Worker& worker, DeadlockDetector& detector) {
  worker.adopt_this_thread();
  name_this_thread(worker.name());
  std::optional<int> cpu;
  for (EventCount& waker = *worker.waker(); !worker.has_ended();) {
    if (std::exchange(cpu, worker.settings().cpu) != worker.settings().cpu && cpu && !pin_this_thread(*cpu))
      throw Error(fmt::format("the system no longer allows cpu {}", *cpu));
    const EventCount::Ticket ticket = waker.ticket();
    const auto wait = worker.work();
    if (!wait) continue;
    if (wait->channel) detector.record_wait(waker, ticket, wait->channel);
    worker.settings().busy_poll ? waker.spin_past(ticket, wait->until) : waker.wait_past(ticket, wait->until);
  }
}

void conclude_worker(Worker& worker, DeadlockDetector& detector, const std::exception_ptr& failure) {
  if (failure) worker.end_after_failure(message_of(failure));
  detector.forget(*worker.waker());
  worker.leave_thread();
}

}  // namespace

std::exception_ptr run_worker(Worker& worker, DeadlockDetector& detector) {
  std::exception_ptr failure;
  try {
    run(worker, detector);
  } catch (...) {
    failure = std::current_exception();
  }
  conclude_worker(worker, detector, failure);
  return failure;
}

std::jthread start_worker(Worker& worker, DeadlockDetector& detector,
                          const std::function<void(const std::exception_ptr&)>& on_end) {
  try {
    return start_thread([&worker, &detector, on_end] { on_end(run_worker(worker, detector)); });
  } catch (...) {
    conclude_worker(worker, detector, std::current_exception());
    on_end(std::current_exception());
    return {};
  }
}

void check_cpu(const ProjectSettings& settings, const std::string& project) {
  if (!settings.cpu || can_pin_to(*settings.cpu)) return;
  fail_at(settings.cpu_at, fmt::format("project '{}' cannot run on cpu {}", project, *settings.cpu),
          "the system has no such processor, or keeps this process from it");
}

}  // namespace weir
