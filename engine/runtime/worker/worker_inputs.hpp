#pragma once

#include <list>
#include <map>
#include <mutex>

#include "runtime/worker/ingress.hpp"
#include "runtime/worker/project_stats.hpp"
#include "runtime/worker/time_merge.hpp"

namespace weir {

/// The channels that a worker reads: the recorded ones, which are merged by time, and the live ones.
class WorkerInputs {
 public:
  /// How far `run_recorded` has come.
  struct Outcome {
    /// The channel whose next row must be waited for, if any.
    std::shared_ptr<Channel> awaited = {};
    /// Set once the merge is over.
    EndReason ending = EndReason::None;
  };

  WorkerInputs(Ingress& intake, LiveClock& clock) : intake_(intake), clock_(clock) {}

  /// Of rows with the same time, those of the channel added first go first.
  void add(InputChannel input);

  /// Takes a batch in hand from each channel that has none.
  void receive();
  /// Runs up to a batch. With `outlasts_failure`, a channel that breaks off is only left out.
  Outcome run_recorded(bool outlasts_failure);
  /// Runs batches that are in hand, those of publishers by time. Gives whether there were any.
  bool run_live();
  /// Says that all that has run is on disk, if it is ever to be. Only then do channels get their receipts.
  void confirm();
  /// After a deploy. Those whose inputs are gone are broken off.
  void reopen();
  /// Also for channels that are added later. Their receipts count what was confirmed.
  void abandon();

  /// Of batches, since the start. Any thread may ask how many were sent.
  std::uint64_t sent() const;
  std::uint64_t done() const { return done_; }
  std::uint64_t waiting_rows() const;
  const LatencyHistogram& latency() const { return latency_; }

 private:
  /// A drained channel has had all its rows run.
  enum class Removal { Drained, Abandoned };

  std::uint32_t rank_for(const InputChannel& input);
  void remove(InputChannel& input, Removal removal);
  void release(TimeMerge::Cursor& cursor);
  void run_by_time();

  Ingress& intake_;
  LiveClock& clock_;
  TimeMerge merge_;
  std::vector<TimeMerge::Cursor> live_;
  /// Those of publishers that have timed rows in hand.
  std::vector<TimeMerge::Cursor*> timed_;
  /// Those that wait for `confirm`.
  std::list<InputChannel> ended_;
  std::uint32_t next_rank_ = 0;
  std::map<std::string, std::uint32_t> ranks_of_publishers_;
  std::uint64_t done_ = 0;
  bool is_abandoned_ = false;
  LatencyHistogram latency_;

  /// Only the worker changes these, under the mutex.
  mutable std::mutex mutex_;
  std::list<InputChannel> all_;
  std::uint64_t sent_by_removed_ = 0;
};

}  // namespace weir
