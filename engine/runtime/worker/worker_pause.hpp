// Pauses a worker between two input steps, so that another thread can use its project.
#pragma once

#include <chrono>
#include <memory>

#include "runtime/worker/worker.hpp"

namespace weir {

/// While a pause lives, the worker waits, and the thread that created the pause has exclusive access to the
/// project.
class WorkerPause {
 public:
  using Deadline = Notifier::Deadline;

  /// Waits for the worker to pause. Throws ProjectBusy if the worker has not paused by the deadline.
  WorkerPause(Worker& worker, Deadline deadline);
  WorkerPause(const WorkerPause&) = delete;
  WorkerPause& operator=(const WorkerPause&) = delete;
  ~WorkerPause();

  RunningProject& project() const { return project_; }

 private:
  struct Rendezvous;
  RunningProject& project_;
  /// A worker that has no loop is paused by holding this lock, and any other through `rendezvous_`.
  std::unique_lock<std::recursive_mutex> handover_;
  std::shared_ptr<Rendezvous> rendezvous_;
};

}  // namespace weir
