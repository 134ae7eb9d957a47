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

  WorkerInputs(ProjectInstance& instance, LiveClock& clock) : instance_(instance), clock_(clock) {}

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
  /// Whether some channels are still merged by time.
  bool is_merging() const { return !merge_.empty(); }
  /// Whether the merge waits for a row of a warm-up, before which no live row may run.
  bool awaits_history() const { return !merge_.empty() && merge_.first().input->is_warming_up; }

  /// Prepares the channels again after a deploy, and abandons those whose input streams are gone.
  void reopen();
  /// Abandons one live channel, with the rows in it that have not run.
  void abandon(const Channel& channel);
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
  void remove(OpenInput& input, Removal removal);
  void release(TimeMerge::Cursor& cursor);
  void run_by_time();
  /// Passes each run of rows with the same binding to its route.
  void take_entries(std::span<const InputRow> entries, OpenInput& from, InputMode mode);
  void take_control_message(const InputRow& entry, OpenInput& from);
  void observe(Nanos watermark, const TimeMerge::Cursor& from);

  ProjectInstance& instance_;
  LiveClock& clock_;
  TimeMerge merge_;
  std::vector<TimeMerge::Cursor> live_;
  /// The cursors of publishers whose current batch has timed rows.
  std::vector<TimeMerge::Cursor*> timed_;
  /// Channels that have ended, and wait for `confirm`.
  std::list<OpenInput> ended_;
  std::uint32_t next_priority_ = 0;
  std::map<std::string, std::uint32_t> publisher_priorities_;
  std::uint64_t done_ = 0;
  bool is_abandoned_ = false;
  LatencyHistogram latency_;

  /// Guards the two members below. Only the worker changes them.
  mutable std::mutex mutex_;
  std::list<OpenInput> all_;
  std::uint64_t sent_by_removed_ = 0;
};

}  // namespace weir
