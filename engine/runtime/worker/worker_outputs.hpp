#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <list>
#include <set>

#include "runtime/durability/output_backfill.hpp"
#include "runtime/worker/project_instance.hpp"

namespace weir {

/// A channel as the worker that fills it sees it.
struct OutputChannel {
  enum class Reader {
    Other,
    /// Is told of checkpoints.
    Sink,
    /// Ends if a deploy changes the type of one of its columns, or a table that it follows.
    Client,
  };

  std::shared_ptr<Channel> channel;
  /// Those with `after` begin with a Start notice.
  std::vector<ChannelTarget> targets;
  bool carries_clock = false;
  Reader reader = Reader::Other;
  /// If set, the channel never holds the project back. Past this many bytes it is broken off, and
  /// `on_overflow` is called.
  std::optional<std::size_t> most_bytes = {};
  std::function<void()> on_overflow = {};
  /// Set if that is what reads it.
  const LiveConnector* connector = nullptr;
};

/// The channels that a worker fills. They change only between inputs. Under a journal, rows leave only by
/// `send`, and all that is done here needs the inputs so far to be on disk.
class WorkerOutputs {
 public:
  explicit WorkerOutputs(const ProjectInstance& instance) : instance_(instance) {}

  void add(OutputChannel output);
  /// Lets go of those that their readers have abandoned. Gives false if that leaves none of several.
  bool drop_abandoned();
  /// Null if the project may take more input.
  std::shared_ptr<Channel> full() const;
  bool carries_clock() const { return std::ranges::any_of(all_, &Output::carries_clock); }

  /// Whether some have yet to be given earlier rows, from the journal.
  bool is_behind() const { return lagged_ != caught_up_; }
  /// Gives them a share of those.
  void catch_up();
  /// Of outputs, since the start. Any thread may ask how many have lagged.
  std::uint64_t lagged() const { return lagged_; }
  std::uint64_t caught_up() const { return caught_up_; }

  void send();
  void tell_of_checkpoint();
  /// After a deploy, while the old machine is still there. Those whose streams are gone are broken off.
  void reattach(const std::set<std::string>& changed_tables);
  void close_those_of(const LiveConnector& connector);
  // These also hold for channels that are added later.
  void go_live();
  void close(EndReason ending);
  /// What has not been sent never is.
  void break_off();

 private:
  struct Output : OutputChannel {
    std::list<ChannelWriter> feeds = {};
  };

  std::optional<std::uint64_t> rows_of(const ChannelTarget& target) const;
  void announce_start(const Output& output) const;
  void attach(std::list<Output>& from);
  bool feed(Output& output) const;
  void start_backfill();
  void renumber_readers(const MissingRows& missing);

  const ProjectInstance& instance_;
  std::list<Output> all_;
  /// Those that `rerun_` is for, and those that wait for the next.
  std::list<Output> backfilling_;
  std::list<Output> behind_;
  std::optional<OutputBackfill> backfill_;
  std::atomic<std::uint64_t> lagged_ = 0;
  std::uint64_t caught_up_ = 0;
  bool has_had_any_ = false;
  bool is_live_ = false;
  EndReason ending_ = EndReason::None;
};

}  // namespace weir
