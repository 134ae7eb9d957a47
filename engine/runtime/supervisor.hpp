// Starts, supervises and stops the workers and connectors of a runtime, and deploys code to them.
#pragma once

#include <chrono>
#include <mutex>

#include "runtime/deploy_barrier.hpp"
#include "runtime/durability/data_folder.hpp"
#include "runtime/durability/output_changes.hpp"
#include "runtime/worker/worker_loop.hpp"
#include "runtime/worker_graph.hpp"

namespace weir {

struct RunResult {
  std::uint64_t rows_read = 0;
  std::uint64_t rows_written = 0;
  std::uint64_t late_rows_accepted = 0;
  FaultCounts faults;
  /// The failures of projects and connectors, if any.
  std::vector<std::string> failures;
  /// Whether a sink lacks rows that it should have received, or a project has failed while it was being
  /// stopped.
  bool has_unwritten_rows = false;
};

/// Runs projects, each on a thread.
///
/// A recorded run ends with its sources. A source that fails stops the projects downstream of it, once they
/// have run its earlier rows, and then the projects that only they read from. Any other failure stops the
/// whole run. What was computed by then is written, and open windows are not closed.
///
/// A live run also takes live rows, until `drain`. A failure is logged, and everything else keeps running.
class Supervisor {
 public:
  using Kind = WorkerLoop::Mode;

  /// Recovers the projects from `data`, if it is set. Opens the sources, then the sinks. Throws if it cannot.
  Supervisor(const Topology& topology, Endpoints endpoints, Log& log, const ChannelSize& size = {},
             DataFolder* data = nullptr);
  ~Supervisor();

  bool has(const Worker* worker) const { return worker != nullptr && &worker->group() == group_.get(); }

  void start(Kind kind);
  bool has_started() const { return has_started_; }
  bool is_live() const { return is_live_; }

  // These are for one thread at a time, and not once `stop` or `drain` has been called.
  const std::vector<std::shared_ptr<Worker>>& workers() const { return graph_.workers; }

  /// A change to the code of a live run.
  struct Change {
    const Topology& running;
    const Topology& next;
    ProjectId project;
    /// All the project's bindings to other daemons.
    Endpoints remote;
    std::vector<std::string> drops;
    RebuildPolicy rebuild;
    /// Ends a rebuild early, with ProjectBusy.
    std::stop_token stop;
    Log& warnings;
    /// Called with a project whose code is to be replaced, once it is paused. It may throw to refuse that.
    Worker::Command on_pause = {};
    /// Called with that project once it has its new code, before it runs an input step.
    Worker::Command on_new_code = {};
  };
  /// Starts the last project of `next`. Throws if it cannot.
  void add_project(Change change);
  /// Swaps a project's code between two input steps, after rebuilding the state that it needs. If it throws,
  /// the old code keeps running.
  StateChanges replace_project(Change change);
  struct Trial {
    StateChanges state;
    /// Empty without a journal.
    std::optional<OutputChanges> outputs;
  };
  /// Checks that `replace_project` could succeed, and compares the recent rows of these streams.
  Trial try_replacing(const Change& change, const std::set<std::string>& streams);
  /// Ends a project that no other is bound to. `rest` is the topology without that project.
  void remove_project(ProjectId project, const Topology& rest);

  /// The progress of all the sources together. It has no total unless every source has one.
  Progress progress() const;
  std::uint64_t rows_read() const;

  /// Waits until a worker of a started run has run and committed all its recorded input, or has ended. Any
  /// thread may call this.
  void await_recorded(const Worker& worker) const;

  /// Stops the sources before their ends.
  void stop();
  /// Ends a live run, once its sources have ended and every row has run. That counts as the end of input,
  /// unless `stop` was called or something has failed.
  void drain();
  bool ends_within(std::chrono::milliseconds time);
  /// Waits for the run to end.
  RunResult result();

 private:
  std::shared_ptr<Worker> new_worker(const CompiledProject& project, std::vector<std::string> drops);
  void start_worker(const WorkerLoop& loop);
  void start_new_drivers();
  /// Stops the drivers for which `is_removed` holds, and forgets those of earlier calls that have ended.
  template <class Condition>
  void remove_drivers(const Condition& is_removed);
  /// Must be called with the project paused. Throws if it cannot take the new code.
  static PendingVersion pending_version(const Change& change, RunningProject& project);
  void rebind(Change& change, PausedProjects& projects);

  void record_end(const std::exception_ptr& failure);
  void record_end_or_stop(const std::exception_ptr& failure);

  bool is_quiescent() const;
  void join();

  Log& log_;
  ChannelSize size_;
  DataFolder* data_;
  std::vector<ProjectId> order_;
  std::shared_ptr<WorkerGroup> group_ = std::make_shared<WorkerGroup>();
  WorkerGraph graph_;
  /// The drivers that a deploy has stopped, until they have ended.
  WorkerGraph removed_;
  std::atomic<bool> has_started_ = false;
  std::atomic<bool> is_live_ = false;
  std::atomic<bool> is_interrupted_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> has_unwritten_rows_ = false;

  std::mutex mutex_;
  /// Notified when a worker or a driver ends. Unlike the group's notifier, it is quiet while they run.
  Notifier ended_;
  std::atomic<std::size_t> running_ = 0;
  std::atomic<std::size_t> running_sources_ = 0;
  std::vector<std::string> failures_;

  std::vector<std::jthread> worker_threads_;
};

}  // namespace weir
