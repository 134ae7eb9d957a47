// Starts, supervises and stops the workers and connectors of a runtime, and deploys code to them.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "runtime/durability/data_folder.hpp"
#include "runtime/worker/worker_pause.hpp"
#include "runtime/worker/worker_thread.hpp"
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
  using Kind = Worker::Mode;

  /// Recovers the projects from `data`, if it is set. Opens the sources, then the sinks. Throws if it cannot.
  Supervisor(const Topology& topology, Endpoints endpoints, Log& log, const ChannelSize& size = {},
             DataFolder* data = nullptr);
  ~Supervisor();

  Worker& worker(ProjectId project) { return *graph_.workers[project]; }
  bool has(const Worker* worker) const { return worker != nullptr && worker->runtime() == this; }

  void start(Kind kind);
  bool has_started() const { return has_started_; }
  bool is_live() const { return is_live_; }

  // These are for one thread at a time, and not once `stop` or `drain` has been called.
  const std::vector<std::shared_ptr<Worker>>& workers() const { return graph_.workers; }
  const Endpoints& endpoints() const { return endpoints_; }
  /// A change to the code of a live run.
  struct Change {
    const Topology& running;
    const Topology& next;
    ProjectId project;
    /// All the project's bindings to other daemons.
    std::vector<Endpoints::Live> remote;
    std::vector<std::string> drops;
    /// If the workers cannot be paused by this time, the change throws ProjectBusy.
    WorkerPause::Deadline deadline;
  };
  /// Starts the last project of `next`. Throws if it cannot.
  void add_project(Change change);
  /// Swaps a project's code between two input steps, or with `is_dry_run` only checks that it could. Returns
  /// the streams and tables whose state starts empty. If it throws, the old code keeps running.
  std::set<std::string> replace_project(Change change, bool is_dry_run);
  /// Ends a project that no other is bound to. `rest` is the topology without that project.
  void remove_project(ProjectId project, const Topology& rest);

  /// The progress of all the sources together. It has no total unless every source has one.
  Progress progress() const;
  std::uint64_t rows_read() const;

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
  void start_live(const Endpoints::Live& live);
  void rebind(Change& change);
  void record_end(const std::exception_ptr& failure);
  void record_end_of_source(const std::exception_ptr& failure);
  void record_end_of_sink(const std::exception_ptr& failure);
  void record_end_or_stop(const std::exception_ptr& failure);
  std::uint64_t gaps_of_live_sinks() const;
  bool is_quiescent() const;
  void join();

  Log& log_;
  ChannelSize size_;
  DataFolder* data_;
  std::vector<ProjectId> order_;
  Endpoints endpoints_;
  WorkerGraph graph_;
  DeadlockDetector deadlock_detector_;
  std::atomic<bool> has_started_ = false;
  std::atomic<bool> is_live_ = false;
  std::atomic<bool> is_interrupted_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> has_unwritten_rows_ = false;
  std::atomic<std::uint64_t> gaps_before_stop_ = 0;

  std::mutex mutex_;
  std::condition_variable has_ended_;
  std::size_t running_ = 0;
  std::atomic<std::size_t> running_sources_ = 0;
  std::vector<std::string> failures_;

  DriverPool driver_threads_;
  std::vector<std::jthread> worker_threads_;
  std::vector<std::jthread> connector_threads_;
};

/// Throws a diagnostic if the config has something that only a live run can do.
void check_is_recorded(const Topology& topology, const Endpoints& endpoints);

}  // namespace weir
