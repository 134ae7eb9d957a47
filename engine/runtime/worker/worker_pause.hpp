#pragma once

#include <chrono>
#include <memory>

#include "runtime/worker/worker.hpp"

namespace weir {

/// A project could not be had in time. Nothing has changed, and it may be tried again.
class ProjectBusy : public Error {
 public:
  using Error::Error;
};

/// While it lives, a running worker waits between two inputs, and the thread that made it has the project to
/// itself.
class WorkerPause {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  /// Throws Busy.
  WorkerPause(Worker& worker, Deadline deadline);
  WorkerPause(const WorkerPause&) = delete;
  WorkerPause& operator=(const WorkerPause&) = delete;
  ~WorkerPause();

 private:
  struct Meeting;
  std::shared_ptr<Meeting> meeting_;
};

}  // namespace weir
