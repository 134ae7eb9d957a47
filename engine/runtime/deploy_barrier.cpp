#include "runtime/deploy_barrier.hpp"

#include <fmt/core.h>

namespace weir {

// A subscriber that still merges its inputs by time may hold rows back for long, so a channel to it that
// stays as it is keeps its rows.
bool DeployBarrier::must_drain(ProjectId publisher, ProjectId subscriber) const {
  const bool is_bound = std::ranges::any_of(running_.bindings, [&](const Binding& binding) {
    return binding.publisher == publisher && binding.subscriber == subscriber;
  });
  return is_bound && (graph_.workers[subscriber]->status().phase > WorkerStatus::Phase::ReadingRecorded ||
                      !has_same_bindings(running_, next_, publisher, subscriber));
}

void DeployBarrier::await_empty(ProjectId publisher, ProjectId subscriber) const {
  const std::pair names(graph_.workers[publisher]->name(), graph_.workers[subscriber]->name());
  const Channel& channel = *graph_.bindings.at(names);
  const auto is_empty = [&] { return channel.released() == channel.sent() || channel.is_abandoned(); };
  if (!changes_.wait_until(is_empty, deadline_))
    throw ProjectBusy(
        fmt::format("project '{}' is slow to take the rows of '{}'", names.second, names.first));
}

void DeployBarrier::pause_upstream() {
  std::vector<ProjectId> publishers;
  std::ranges::copy_if(running_.order, std::back_inserter(publishers),
                       [&](ProjectId other) { return must_drain(other, project_); });
  for (const ProjectId other : publishers) pause_(other);
  for (const ProjectId other : publishers) await_empty(other, project_);
  pause_(project_);
}

void DeployBarrier::pause_downstream() {
  for (const ProjectId other : running_.order) {
    if (!must_drain(project_, other)) continue;
    await_empty(project_, other);
    pause_(other);
  }
  for (const Binding& binding : next_.bindings) {
    if (has_same_bindings(running_, next_, binding.publisher, binding.subscriber)) continue;
    if (binding.publisher == project_) pause_(binding.subscriber);
    if (binding.subscriber == project_) pause_(binding.publisher);
  }
}

}  // namespace weir
