// The channels that a worker fills, and the backfilling of readers that are behind.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <list>
#include <set>

#include "runtime/durability/output_backfill.hpp"
#include "runtime/worker/project_instance.hpp"

namespace weir {

/// A channel, with what the worker that fills it needs to know.
struct OutputChannel {
  enum class Reader {
    Other,
    /// A resumable sink, which receives Checkpoint messages.
    Sink,
    /// A client, whose channel is closed if a deploy changes the type of one of its columns, or a table that
    /// it follows.
    Client,
  };

  std::shared_ptr<Channel> channel;
  /// Each target that has `after` begins with a Start message.
  std::vector<ChannelTarget> targets;
  bool carries_clock = false;
  Reader reader = Reader::Other;
  /// If set, the channel applies no backpressure. Once it holds more than this many bytes, `on_overflow` is
  /// called and the channel is closed.
  std::optional<std::size_t> max_bytes = {};
  std::function<void()> on_overflow = {};
  /// The live connector that reads the channel, if any.
  const LiveConnector* connector = nullptr;
};

/// The set of channels changes only between input steps. With a journal, rows leave only through `send`, and
/// the input steps so far must be committed before anything is sent or backfilled.
class WorkerOutputs {
 public:
  explicit WorkerOutputs(const ProjectInstance& instance) : instance_(instance) {}

  void add(OutputChannel output);
  /// Removes the channels that their readers have abandoned. Returns false if there have been channels, and
  /// none is left.
  bool drop_abandoned();
  /// Returns a full channel, or null if the project may take more input.
  std::shared_ptr<Channel> full() const;
  bool carries_clock() const { return std::ranges::any_of(all_, &Output::carries_clock); }

  /// Whether some channels still need earlier rows from the journal.
  bool is_behind() const { return lagged_ != caught_up_; }
  /// Replays one slice of the journal, for the channels that still need earlier rows.
  void catch_up();
  /// Counts of outputs that have needed a backfill, and have finished it. Any thread may call `lagged`.
  std::uint64_t lagged() const { return lagged_; }
  std::uint64_t caught_up() const { return caught_up_; }

  void send();
  void announce_checkpoint();
  /// Subscribes the channels to the new code after a deploy, and closes those whose streams are gone. The old
  /// executor must still exist.
  void reattach(const std::set<std::string>& changed_tables);
  void close_those_of(const LiveConnector& connector);
  // `go_live`, `close` and `abort` also apply to channels that are added later.
  void go_live();
  void close(EndReason end_reason);
  /// Ends the channels as Failed. Rows that have not been sent are never delivered.
  void abort();

 private:
  struct Output : OutputChannel {
    std::list<ChannelWriter> writers = {};
  };

  std::optional<std::uint64_t> rows_of(const ChannelTarget& target) const;
  void announce_start(const Output& output) const;
  void attach(std::list<Output>& from);
  bool create_writers(Output& output) const;
  void start_backfill();
  void renumber_readers(const MissingRows& missing);

  const ProjectInstance& instance_;
  std::list<Output> all_;
  /// The outputs that `backfill_` is serving, and those that wait for the next backfill.
  std::list<Output> backfilling_;
  std::list<Output> behind_;
  std::optional<OutputBackfill> backfill_;
  std::atomic<std::uint64_t> lagged_ = 0;
  std::uint64_t caught_up_ = 0;
  bool has_had_any_ = false;
  bool is_live_ = false;
  EndReason end_reason_ = EndReason::None;
};

}  // namespace weir
