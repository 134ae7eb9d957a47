#include "runtime/deploy_barrier.hpp"

#include <thread>

#include <fmt/core.h>

namespace weir {
namespace {

template <class Condition>
bool poll_until(const Condition& holds, WorkerPause::Deadline deadline) {
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return true;
}

}  // namespace

bool DeployBarrier::is_bound(ProjectId publisher, ProjectId subscriber) const {
  return std::ranges::any_of(running_.bindings, [&](const Binding& binding) {
    return binding.publisher == publisher && binding.subscriber == subscriber;
  });
}

void DeployBarrier::pause(ProjectId project) {
  pauses_.try_emplace(project, *graph_.workers[project], deadline_);
}

// Until a project is live, its inputs are merged by time, and a new channel would upset that order.
void DeployBarrier::await_live(ProjectId project) const {
  const Worker& worker = *graph_.workers[project];
  if (!poll_until([&] { return worker.is_live() || worker.has_ended(); }, deadline_))
    throw ProjectBusy(
        fmt::format("project '{}' is still reading files, and its bindings cannot change until it is done",
                    worker.name()));
}

void DeployBarrier::await_empty(ProjectId publisher, ProjectId subscriber) const {
  const std::pair names(graph_.workers[publisher]->name(), graph_.workers[subscriber]->name());
  const Channel& channel = *graph_.bindings.at(names);
  const auto is_empty = [&] { return channel.released() == channel.sent() || channel.is_abandoned(); };
  if (!poll_until(is_empty, deadline_))
    throw ProjectBusy(
        fmt::format("project '{}' is slow to take the rows of '{}'", names.second, names.first));
}

void DeployBarrier::pause_upstream() {
  for (const Binding& binding : running_.bindings) {
    if (binding.publisher != project_ && binding.subscriber != project_) continue;
    await_live(binding.publisher);
    await_live(binding.subscriber);
  }
  for (const ProjectId other : running_.order) {
    if (is_bound(other, project_)) pause(other);
  }
  for (const ProjectId other : running_.order) {
    if (is_bound(other, project_)) await_empty(other, project_);
  }
  pause(project_);
}

void DeployBarrier::pause_downstream(const Topology& next) {
  for (const ProjectId other : running_.order) {
    if (!is_bound(project_, other)) continue;
    await_empty(project_, other);
    pause(other);
  }
  for (const Binding& binding : next.bindings) {
    if (binding.publisher == project_) pause(binding.subscriber);
    if (binding.subscriber == project_) pause(binding.publisher);
  }
}

}  // namespace weir
