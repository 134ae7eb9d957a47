// The channels that a worker reads: the recorded ones, which are merged by time, and the live ones.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "runtime/worker/ingress.hpp"
#include "runtime/worker/project_stats.hpp"
#include "runtime/worker/time_merge.hpp"

namespace weir {

class WorkerInputs {
 public:
  /// The result of `run_recorded`.
  struct Outcome {
    /// The channel whose next row must be waited for, if any.
    std::shared_ptr<Channel> awaited = {};
    /// Set once the merge is over.
    EndReason end_reason = EndReason::None;
  };

  WorkerInputs(Ingress& ingress, LiveClock& clock) : ingress_(ingress), clock_(clock) {}

  /// Among rows with the same time, those of the channel that was added first go first.
  void add(InputChannel input);

  /// Polls each channel whose cursor has no batch.
  void receive();
  /// Runs merged rows until a batch is used up. With `outlasts_failure`, a channel that ends early is only
  /// removed, and does not end the merge.
  Outcome run_recorded(bool outlasts_failure);
  /// Runs the received batches, merging those of publishers by time. Returns whether there were any.
  bool run_live();
  /// Called once all rows so far are committed, or have run if there is no journal. Only then do ended
  /// channels get their acknowledgements.
  void confirm();
  /// Prepares the channels again after a deploy, and abandons those whose input streams are gone.
  void reopen();
  /// Abandons all channels, including any added later. Their acknowledgements count only the rows up to the
  /// last call of `confirm`.
  void abandon();

  /// Counts of batches, since the start. Any thread may call `sent`.
  std::uint64_t sent() const;
  std::uint64_t done() const { return done_; }
  std::uint64_t waiting_rows() const;
  const LatencyHistogram& latency() const { return latency_; }

 private:
  /// A channel is drained if all its rows have run.
  enum class Removal { Drained, Abandoned };

  std::uint32_t priority_for(const InputChannel& input);
  void remove(InputChannel& input, Removal removal);
  void release(TimeMerge::Cursor& cursor);
  void run_by_time();

  Ingress& ingress_;
  LiveClock& clock_;
  TimeMerge merge_;
  std::vector<TimeMerge::Cursor> live_;
  /// The cursors of publishers whose current batch has timed rows.
  std::vector<TimeMerge::Cursor*> timed_;
  /// Channels that have ended, and wait for `confirm`.
  std::list<InputChannel> ended_;
  std::uint32_t next_priority_ = 0;
  std::map<std::string, std::uint32_t> publisher_priorities_;
  std::uint64_t done_ = 0;
  bool is_abandoned_ = false;
  LatencyHistogram latency_;

  /// Guards the two members below. Only the worker changes them.
  mutable std::mutex mutex_;
  std::list<InputChannel> all_;
  std::uint64_t sent_by_removed_ = 0;
};

}  // namespace weir
