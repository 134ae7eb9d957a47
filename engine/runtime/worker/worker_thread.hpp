// The loop that runs a worker on a thread.
#pragma once

#include <thread>

#include "runtime/channel/deadlock_detector.hpp"
#include "runtime/worker/worker.hpp"

namespace weir {

/// Runs a worker to its end on the calling thread, after Worker::expect_thread. Returns its failure, if any.
std::exception_ptr run_worker(Worker& worker, DeadlockDetector& detector);

/// Calls `run_worker` on a new thread. `on_end` is called once, with any failure, even if the thread cannot
/// be started.
std::jthread start_worker(Worker& worker, DeadlockDetector& detector,
                          const std::function<void(const std::exception_ptr&)>& on_end);

/// Throws a diagnostic if the system refuses the project's cpu.
void check_cpu(const ProjectSettings& settings, const std::string& project);

}  // namespace weir
