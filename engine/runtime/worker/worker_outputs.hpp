// The channels that a worker fills, and the backfilling of readers that are behind.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <list>
#include <set>

#include "runtime/channel/push_channel.hpp"
#include "runtime/worker/catch_up.hpp"

namespace weir {

/// The set of channels changes only between input steps. With a journal, rows leave only through `send`, and
/// the input steps so far must be committed before anything is sent or backfilled.
class WorkerOutputs {
 public:
  WorkerOutputs(const ProjectInstance& instance, std::shared_ptr<Waker> worker)
      : instance_(instance), worker_(std::move(worker)) {}

  void add(OutputChannel output);
  /// Registers a channel that the project's callbacks push to. It applies backpressure like the others.
  void add_push_channel(std::shared_ptr<PushChannel> channel) {
    push_channels_.push_back(std::move(channel));
  }
  /// Removes the channels that their readers have abandoned. Returns false if there have been channels, and
  /// none is left.
  bool drop_abandoned();
  /// Returns a full channel, or null if the project may take more input.
  std::shared_ptr<ChannelBase> full() const;
  bool carries_clock() const { return std::ranges::any_of(all_, &Output::carries_clock); }

  /// Whether some channels still need earlier rows from the journal.
  bool is_behind() const { return lagged_ != caught_up_; }
  /// Advances the channels that need earlier rows. Returns one of them that is full, if any.
  std::shared_ptr<Channel> catch_up();
  /// Waits for the replays that run in the background. Returns whether `catch_up` has a result to take.
  bool await_catch_ups() const { return std::ranges::count_if(catch_ups_, &CatchUp::await_job) != 0; }
  /// Counts of outputs that have needed a backfill, and have finished it. Any thread may call `lagged`.
  std::uint64_t lagged() const { return lagged_; }
  std::uint64_t caught_up() const { return caught_up_; }

  void send();
  void announce_checkpoint();
  /// Subscribes the channels to the new code after a deploy, and closes those whose streams are gone. The old
  /// executor must still exist.
  void reattach(const std::set<std::string>& changed_tables);
  void close_those_of(const void* live_reader);
  // `go_live`, `close` and `abort` also apply to channels that are added later.
  void go_live();
  void close(EndReason end_reason);
  /// Ends the channels as Failed. Rows that have not been sent are never delivered.
  void abort();

 private:
  struct Output : OutputChannel {
    std::list<ChannelWriter> writers = {};
  };

  void attach(OutputChannel channel);
  bool create_writers(Output& output) const;
  /// Stops all catching up, and returns every channel.
  std::vector<std::shared_ptr<Channel>> cancel_catch_ups();

  const ProjectInstance& instance_;
  std::shared_ptr<Waker> worker_;
  std::vector<std::shared_ptr<PushChannel>> push_channels_;
  std::list<Output> all_;
  /// The outputs that have yet to begin catching up.
  std::list<OutputChannel> behind_;
  std::list<CatchUp> catch_ups_;
  std::atomic<std::uint64_t> lagged_ = 0;
  std::uint64_t caught_up_ = 0;
  /// The size of the project's state at the last `send`.
  std::size_t state_bytes_ = 0;
  bool has_had_any_ = false;
  bool is_live_ = false;
  EndReason end_reason_ = EndReason::None;
};

}  // namespace weir
