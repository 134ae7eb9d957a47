// The loop that runs a worker's project, on one thread.
#pragma once

#include <thread>

#include "runtime/worker/worker.hpp"

namespace weir {

/// It first merges the project's recorded inputs by time. A live loop then takes rows as they come, until the
/// worker is told to end. After its construction, only one thread may use it.
class WorkerLoop {
 public:
  enum class Mode {
    Recorded,
    Live,
    /// Like Live, but it also takes live rows while it waits for recorded ones, which are paced.
    Paced,
  };

  /// What an idle loop waits for, besides a wake-up.
  struct Wait {
    /// If set, the loop is blocked until this channel has rows, or room.
    std::shared_ptr<ChannelBase> channel = {};
    /// The wall time at which to call `step` again.
    Nanos until = kEndOfTime;
  };

  /// From now on, the worker's commands wait for this loop.
  WorkerLoop(Worker& worker, Mode mode);

  /// Runs the worker to its end on the calling thread. Returns its failure, if any.
  std::exception_ptr run();
  /// Calls `run` on a new thread. `on_end` is called once, with any failure, even if the thread cannot be
  /// started.
  std::jthread start(const std::function<void(const std::exception_ptr&)>& on_end) const;

  /// Runs one round of input steps, and sends the output. Returns what to wait for, or nothing if there may
  /// be more work.
  std::optional<Wait> step();
  RunningProject& project() const { return project_; }

 private:
  using Phase = WorkerStatus::Phase;

  void run_rounds();
  void conclude(const std::exception_ptr& failure) const;
  std::optional<Wait> take_inputs();
  std::optional<Wait> take_recorded(EndReason end_reason);
  std::optional<Wait> take_live(EndReason end_reason);
  /// Does what must follow a commit, and returns what to wait for.
  std::optional<Wait> settle(std::optional<Wait> wait);

  Worker& worker_;
  RunningProject& project_;
  Mode mode_;
  /// ReadingRecorded or Live. The worker's status also has the phases that follow from its outputs.
  Phase phase_ = Phase::ReadingRecorded;
};

/// Throws a diagnostic if the system refuses the project's cpu.
void check_cpu(const ProjectSettings& settings, const std::string& project);

}  // namespace weir
