#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "runtime/network.hpp"
#include "runtime/wait_graph.hpp"

namespace weir {

struct RunResult {
  std::uint64_t rows_read = 0;
  std::uint64_t rows_written = 0;
  std::uint64_t late_rows_accepted = 0;
  FaultCounts faults;
  /// Why the run could not go on, if so.
  std::vector<std::string> failures;
};

/// Runs projects, each on a thread, until their sources end.
///
/// A source that fails stops the projects downstream of it, once they have run its earlier rows, and then
/// those that only they read. Any other failure stops the whole run. What was computed by then is written,
/// and open windows are not closed.
class Run {
 public:
  /// Opens the sources, then the sinks, and starts. Throws if one cannot be opened.
  Run(const Topology& topology, Endpoints endpoints, Log& log, const ChannelSize& size = {});
  ~Run();

  /// Of all the sources together, with no total unless each has one.
  Progress progress() const;
  std::uint64_t rows_read() const;

  void stop();
  bool ends_within(std::chrono::milliseconds time);
  /// Waits for the end.
  RunResult result();

 private:
  void start();
  void run_worker(Worker& worker);
  void note_end(const std::exception_ptr& failure);
  void note_end_or_stop(const std::exception_ptr& failure);
  void join();

  Endpoints endpoints_;
  Network network_;
  WaitGraph waits_;

  std::mutex mutex_;
  std::condition_variable has_ended_;
  std::size_t running_ = 0;
  std::vector<std::string> failures_;

  PumpThreads pump_threads_;
  std::vector<std::jthread> worker_threads_;
};

}  // namespace weir
