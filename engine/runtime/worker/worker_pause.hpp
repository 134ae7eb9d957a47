// Pauses a worker between two input steps, so that another thread can use its project.
#pragma once

#include <chrono>
#include <memory>

#include "runtime/worker/worker.hpp"

namespace weir {

/// A project could not be paused or changed just now. Nothing has changed, and the caller may try again.
class ProjectBusy : public Error {
 public:
  using Error::Error;
};

/// While a pause lives, the worker waits, and the thread that created the pause has exclusive access to the
/// project.
class WorkerPause {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  /// Waits for the worker to pause. Throws ProjectBusy if the worker has not paused by the deadline.
  WorkerPause(Worker& worker, Deadline deadline);
  WorkerPause(const WorkerPause&) = delete;
  WorkerPause& operator=(const WorkerPause&) = delete;
  ~WorkerPause();

 private:
  struct Rendezvous;
  std::shared_ptr<Rendezvous> rendezvous_;
};

}  // namespace weir
