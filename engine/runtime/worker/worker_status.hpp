// What a worker publishes about itself to other threads.
#pragma once

#include <atomic>
#include <mutex>

#include "runtime/worker/project_stats.hpp"

namespace weir {

/// Any thread may read it. Only whoever has exclusive access to the project writes it.
class WorkerStatus {
 public:
  /// A worker goes through these in order, except that a new reader can take it from Live back to CatchingUp.
  enum class Phase {
    Starting,
    /// It merges its files, and other projects' output from their files, by time.
    ReadingRecorded,
    /// It takes rows as they come, and some of its readers still need earlier rows.
    CatchingUp,
    Live,
    Ended,
  };

  std::atomic<Phase> phase = Phase::Starting;
  /// The count of batches, pushes, commands and backfills whose output has all been sent.
  std::atomic<std::uint64_t> done = 0;
  /// The steady time at which the current round began, or kNoTime while the worker waits.
  std::atomic<Nanos> round_began = kNoTime;

  /// The share of the journal that a deploy has run through its new code, or -1 if none is doing so. The
  /// deploy writes it.
  std::atomic<double> rebuilt_share = -1;

  ProjectStats stats() const {
    const std::scoped_lock lock(mutex_);
    return stats_;
  }
  void set_stats(ProjectStats stats) {
    const std::scoped_lock lock(mutex_);
    stats_ = std::move(stats);
  }

 private:
  mutable std::mutex mutex_;
  ProjectStats stats_;
};

}  // namespace weir
