// Pauses a project and its neighbours for a deploy.
#pragma once

#include <map>

#include "runtime/worker/worker_pause.hpp"
#include "runtime/worker_graph.hpp"

namespace weir {

/// Pauses a project and the projects bound to it, with no row in flight between them, so that its code and
/// channels can be replaced. They resume when the barrier is destroyed. Each step throws ProjectBusy at the
/// deadline.
class DeployBarrier {
 public:
  /// A new project is not in `running`.
  DeployBarrier(const WorkerGraph& graph, const Topology& running, ProjectId project,
                WorkerPause::Deadline deadline)
      : graph_(graph), running_(running), project_(project), deadline_(deadline) {}

  /// Pauses only the project. Rows may still be in flight.
  void pause_project() { pause(project_); }
  /// Pauses the project's publishers, and then the project, once it has run all their rows.
  void pause_upstream();
  /// Pauses each subscriber once it has run all the project's rows, and then the new neighbours in `next`.
  void pause_downstream(const Topology& next);

 private:
  bool is_bound(ProjectId publisher, ProjectId subscriber) const;
  void pause(ProjectId project);
  void await_live(ProjectId project) const;
  void await_empty(ProjectId publisher, ProjectId subscriber) const;

  const WorkerGraph& graph_;
  const Topology& running_;
  ProjectId project_;
  WorkerPause::Deadline deadline_;
  std::map<ProjectId, WorkerPause> pauses_;
};

}  // namespace weir
