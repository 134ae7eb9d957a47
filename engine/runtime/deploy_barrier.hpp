// Pauses a project and its neighbours for a deploy.
#pragma once

#include <map>

#include "runtime/worker/worker_pause.hpp"
#include "runtime/worker_graph.hpp"

namespace weir {

/// How long a deploy waits for the projects that it must pause.
inline WorkerPause::Deadline pause_deadline() {
  return std::chrono::steady_clock::now() + std::chrono::seconds(10);
}

/// Pauses each project when it is first asked for, until this is destroyed.
class PausedProjects {
 public:
  PausedProjects(const WorkerGraph& graph, WorkerPause::Deadline deadline)
      : graph_(graph), deadline_(deadline) {}

  RunningProject& operator()(ProjectId project) {
    return pauses_.try_emplace(project, *graph_.workers[project], deadline_).first->second.project();
  }

 private:
  const WorkerGraph& graph_;
  WorkerPause::Deadline deadline_;
  std::map<ProjectId, WorkerPause> pauses_;
};

/// Pauses a project and the projects bound to it, with no row in flight between them, so that its code and
/// channels can be replaced. They resume when the barrier is destroyed. Each step throws ProjectBusy at the
/// deadline.
class DeployBarrier {
 public:
  /// A new project is not in `running`.
  DeployBarrier(const WorkerGraph& graph, Notifier& changes, const Topology& running, const Topology& next,
                ProjectId project)
      : graph_(graph),
        changes_(changes),
        running_(running),
        next_(next),
        project_(project),
        pause_(graph, deadline_) {}

  /// Pauses single projects. Rows may still be in flight.
  PausedProjects& projects() { return pause_; }
  /// Pauses the project's publishers, and then the project, once it has run all their rows.
  void pause_upstream();
  /// Pauses each subscriber once it has run all the project's rows, and then the new neighbours.
  void pause_downstream();

 private:
  bool must_drain(ProjectId publisher, ProjectId subscriber) const;
  void await_empty(ProjectId publisher, ProjectId subscriber) const;

  const WorkerGraph& graph_;
  Notifier& changes_;
  const Topology& running_;
  const Topology& next_;
  ProjectId project_;
  WorkerPause::Deadline deadline_ = pause_deadline();
  PausedProjects pause_;
};

}  // namespace weir
