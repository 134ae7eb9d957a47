#pragma once

#include <map>

#include "runtime/worker/worker_pause.hpp"
#include "runtime/worker_graph.hpp"

namespace weir {

/// Brings a project and those that it is bound to to a standstill, with no row between them, so that its code
/// and its channels can change. They go on when this ends. Each step throws Busy.
class DeployBarrier {
 public:
  /// `running` does not have the project if it is new.
  DeployBarrier(const WorkerGraph& network, const Topology& running, ProjectId project,
                WorkerPause::Deadline deadline)
      : network_(network), running_(running), project_(project), deadline_(deadline) {}

  /// Only the project, with rows still on their way.
  void hold_project() { hold(project_); }
  /// Its publishers, and the project once it has run all their rows.
  void hold_upstream();
  /// Its subscribers, each once it has run all the project's rows. Then the others that `next` binds it to.
  void hold_downstream(const Topology& next);

 private:
  bool is_bound(ProjectId publisher, ProjectId subscriber) const;
  void hold(ProjectId project);
  void await_live(ProjectId project) const;
  void await_empty(ProjectId publisher, ProjectId subscriber) const;

  const WorkerGraph& network_;
  const Topology& running_;
  ProjectId project_;
  WorkerPause::Deadline deadline_;
  std::map<ProjectId, WorkerPause> holds_;
};

}  // namespace weir
