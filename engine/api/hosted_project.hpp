// One project of a weir::Runtime as its host program sees it, across deploys.
#pragma once

#include "api/callbacks.hpp"
#include "api/stream_uses.hpp"
#include "runtime/worker/worker.hpp"
#include "weir/project.hpp"

namespace weir::detail {

/// Any thread may call it, except where a method says otherwise. It must outlive its worker's thread.
class HostedProject {
 public:
  using Work = std::function<void(Project&)>;

  /// `on_exception` gets what callbacks and posted work throw.
  HostedProject(std::shared_ptr<Worker> worker, ExecutorSession::ExceptionHandler on_exception);

  Worker& worker() const { return *worker_; }
  StreamUses& uses() { return uses_; }

  /// `listener` has only its stream's name and its callback. The subscription uses this object only while
  /// `runtime` lives.
  Subscription subscribe(const std::shared_ptr<void>& runtime, Listener listener);
  void post(Work work);
  /// Waits for `work`, and throws what it throws. The project is flushed before and after it.
  void call(const Work& work);

  // A deploy calls these two while the project is paused.
  /// Throws unless the host's handles can go on with `next`, which is null for an undeploy.
  void prepare_for(std::shared_ptr<const plan::Plan> next, RunningProject& project);
  void follow_new_code(RunningProject& project);
  /// Undoes `prepare_for`, if the code has not changed after all.
  void keep_code() { uses_.reset(worker_->code()->executor().shared_plan()); }

 private:
  class Handle;

  std::shared_ptr<Worker> worker_;
  ExecutorSession::ExceptionHandler on_exception_;
  StreamUses uses_;

  // These need exclusive access to the project.
  std::shared_ptr<Callbacks> callbacks_;
  /// What `call` and `post` pass to their work. Only it and the handles that are taken from it own its
  /// pointer to the executor session, so that they can be counted.
  Project project_{nullptr};
};

}  // namespace weir::detail
