#include "runtime/worker/worker.hpp"

#include "base/exceptions.hpp"

namespace weir {

Worker::Worker(const CompiledProject& project, Log& log, std::shared_ptr<WorkerGroup> group,
               Durability durability)
    : name_(project.plan->project),
      group_(std::move(group)),
      health_(name_, log, [waker = waker_] { waker->wake(); }),
      project_(project, std::move(durability), log, {waker_, mailbox_, health_, status_}),
      journal_handle_(project_.journal() != nullptr ? &project_.journal()->journal_handle() : nullptr) {}

void Worker::dispatch(Mailbox::Command command) {
  if (current == this) return project_.instance().session()->post(std::move(command));
  const std::scoped_lock lock(handover_);
  has_loop_ ? mailbox_.post(std::move(command)) : command();
}

// The command runs even if the commit fails, as another thread may be waiting for it.
void Worker::post(Command command) {
  dispatch([this, command = std::move(command)] {
    try {
      if (project_.journal() != nullptr) project_.flush();
    } catch (...) {
      project_.end_after_failure(message_of(std::current_exception()));
    }
    command(project_);
    if (current == this && has_loop_) project_.rethrow_failure();
  });
}

void Worker::add_input(InputChannel input) {
  dispatch([this, input = std::move(input)] { project_.inputs().add(input); });
}

void Worker::add_output(OutputChannel output) {
  post([output = std::move(output)](RunningProject& project) { project.outputs().add(output); });
}

Ingress& Worker::route_for_pushes(const std::shared_ptr<const plan::Plan>& plan, plan::InputId input) {
  const std::scoped_lock lock(push_routes_mutex_);
  return push_routes_
      .try_emplace({plan.get(), input}, InputRoute::of_source(plan, input, detail::kPushSource),
                   Ingress::Options{.checks_max_ahead = true}, project_.instance(), project_.clock())
      .first->second;
}

void Worker::begin_shutdown() {
  is_shutting_down_ = true;
  project_.instance().begin_shutdown();
}

void Worker::request_end(EndReason end_reason) {
  requested_end_ = end_reason;
  waker_->wake();
}

bool Worker::is_stalled() const {
  const Nanos began = status_.round_began;
  return began != kNoTime && !has_ended() && coarse_steady_time() - began >= kMaxStall;
}

void Worker::refresh_stats(std::function<void()> on_published) {
  dispatch([this, on_published = std::move(on_published)] {
    project_.publish_stats();
    on_published();
  });
}

}  // namespace weir
