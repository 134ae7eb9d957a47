#include "runtime/worker/worker_loop.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/exceptions.hpp"
#include "runtime/thread.hpp"

namespace weir {

WorkerLoop::WorkerLoop(Worker& worker, Mode mode) : worker_(worker), project_(worker.project_), mode_(mode) {
  const std::scoped_lock lock(worker.handover_);
  worker.has_loop_ = true;
  worker.mailbox_.advance_access(mode == Mode::Recorded ? Mailbox::Access::NoLonger
                                                        : Mailbox::Access::Anyone);
}

std::jthread WorkerLoop::start(const std::function<void(const std::exception_ptr&)>& on_end) const {
  try {
    return start_thread([loop = *this, on_end]() mutable { on_end(loop.run()); });
  } catch (...) {
    conclude(std::current_exception());
    on_end(std::current_exception());
    return {};
  }
}

std::exception_ptr WorkerLoop::run() {
  std::exception_ptr failure;
  Worker::current = &worker_;
  name_this_thread(worker_.name());
  try {
    run_rounds();
  } catch (...) {
    failure = std::current_exception();
  }
  conclude(failure);
  Worker::current = nullptr;
  return failure;
}

void WorkerLoop::run_rounds() {
  std::optional<int> cpu;
  WorkerGroup& group = *worker_.group_;
  std::atomic<Nanos>& round_began = worker_.status_.round_began;
  for (EventCount& waker = *worker_.waker(); !project_.has_ended();) {
    const ProjectSettings& settings = project_.instance().settings();
    if (std::exchange(cpu, settings.cpu) != settings.cpu && cpu && !pin_this_thread(*cpu))
      throw Error(fmt::format("the system no longer allows cpu {}", *cpu));
    const EventCount::Ticket ticket = waker.ticket();
    round_began.store(coarse_steady_time(), std::memory_order_relaxed);
    const std::optional<Wait> wait = step();
    group.changes.notify();
    if (!wait) continue;
    round_began.store(kNoTime, std::memory_order_relaxed);
    if (wait->channel) group.deadlock_detector.record_wait(waker, ticket, wait->channel);
    settings.busy_poll ? waker.spin_past(ticket, wait->until) : waker.wait_past(ticket, wait->until);
  }
}

// Runs the commands that are left, after which each runs on its caller's thread.
void WorkerLoop::conclude(const std::exception_ptr& failure) const {
  if (failure) project_.end_after_failure(message_of(failure));
  worker_.group_->deadlock_detector.forget(*worker_.waker());
  worker_.group_->changes.notify();
  const std::scoped_lock lock(worker_.handover_);
  worker_.has_loop_ = false;
  for (const Mailbox::Command& command : worker_.mailbox_.abandon()) command();
}

// With a journal, several rounds share one commit for as long as more input steps are waiting.
std::optional<WorkerLoop::Wait> WorkerLoop::step() {
  // Once every reader has failed, continuing would only delay the error report, perhaps for ever.
  if (!project_.outputs().drop_abandoned() && mode_ == Mode::Recorded) {
    project_.end(EndReason::Interrupted);
    return std::nullopt;
  }
  // A project hears of a sink that is down even while that sink holds it back.
  const Nanos until = mode_ == Mode::Recorded ? kEndOfTime : project_.report_connections();
  std::optional<Wait> wait;
  if (auto full = project_.outputs().full(); full && worker_.requested_end_ == EndReason::None) {
    worker_.mailbox_.run(Mailbox::Rows::Wait);
    wait = Wait{std::move(full)};
  } else {
    wait = take_inputs();
  }
  if (project_.has_ended()) return std::nullopt;
  if (wait) wait->until = std::min(wait->until, until);

  const InputJournal* const journal = project_.journal();
  const bool flushes = wait || journal == nullptr || journal->is_commit_due();
  if (flushes) project_.flush();
  project_.check_memory();
  return flushes ? settle(std::move(wait)) : std::nullopt;
}

std::optional<WorkerLoop::Wait> WorkerLoop::settle(std::optional<Wait> wait) {
  WorkerOutputs& outputs = project_.outputs();
  if (const InputJournal* const journal = project_.journal()) {
    if (wall_time() >= journal->checkpoint_due()) project_.checkpoint();
    if (wait) wait->until = std::min(wait->until, journal->checkpoint_due());
    // The deadlock detector follows one channel, and a reader that is catching up may be part of a cycle too.
    if (auto full = outputs.catch_up(); full && wait) wait->channel = std::move(full);
  }
  WorkerStatus& status = worker_.status_;
  status.phase.store(phase_ == Phase::Live && outputs.is_behind() ? Phase::CatchingUp : phase_,
                     std::memory_order_release);
  status.done.store(project_.inputs().done() + worker_.mailbox_.done() + outputs.caught_up(),
                    std::memory_order_release);
  return wait;
}

// Commands run after the batches are received. A subscription that was made before a push to another project
// is then in force when that push's rows come.
std::optional<WorkerLoop::Wait> WorkerLoop::take_inputs() {
  const EndReason end_reason = worker_.requested_end_;
  if (end_reason != EndReason::None) worker_.mailbox_.advance_access(Mailbox::Access::NoLonger);
  project_.poll_stores();
  project_.inputs().receive();
  return phase_ == Phase::Live ? take_live(end_reason) : take_recorded(end_reason);
}

std::optional<WorkerLoop::Wait> WorkerLoop::take_recorded(EndReason end_reason) {
  worker_.mailbox_.run(Mailbox::Rows::Wait);
  const bool ends_with_files = mode_ == Mode::Recorded;
  const bool outlasts_failure =
      !ends_with_files && !(project_.journal() != nullptr && worker_.is_shutting_down_);
  const auto [awaited, recorded_end] = project_.inputs().run_recorded(outlasts_failure);
  if (recorded_end == EndReason::None && end_reason == EndReason::None) {
    if (!awaited) return std::nullopt;
    if (mode_ != Mode::Paced || project_.inputs().awaits_history()) return Wait{awaited};
    std::optional<Wait> wait = take_live(end_reason);
    if (wait) wait->channel = awaited;
    return wait;
  }
  phase_ = Phase::Live;
  if (ends_with_files || recorded_end == EndReason::Interrupted) {
    project_.end(end_reason == EndReason::None ? recorded_end : end_reason);
  } else {
    project_.flush();
    project_.outputs().go_live();
  }
  return std::nullopt;
}

std::optional<WorkerLoop::Wait> WorkerLoop::take_live(EndReason end_reason) {
  LiveClock& clock = project_.clock();
  Mailbox& mailbox = worker_.mailbox_;
  if (clock.is_arrival()) clock.tick();
  const bool has_more_pushes = mailbox.run(Mailbox::Rows::Run);
  const bool had_batches = project_.inputs().run_live();
  const Nanos until = clock.tick(project_.outputs().carries_clock());
  if (clock.is_frozen() && project_.journal() == nullptr) project_.instance().run_waiting_rows();
  if (end_reason != EndReason::None && mailbox.done() == mailbox.accepted()) project_.end(end_reason);
  if (had_batches || has_more_pushes) return std::nullopt;
  return Wait{.until = until};
}

void check_cpu(const ProjectSettings& settings, const std::string& project) {
  if (!settings.cpu || can_pin_to(*settings.cpu)) return;
  fail_at(settings.cpu_at, fmt::format("project '{}' cannot run on cpu {}", project, *settings.cpu),
          "the system has no such processor, or keeps this process from it");
}

}  // namespace weir
