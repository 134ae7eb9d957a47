#pragma once

#include <deque>

#include "runtime/feed.hpp"
#include "runtime/intake.hpp"
#include "runtime/merge.hpp"

namespace weir {

/// One project between its channels. It has no thread of its own: a runner calls `work`.
///
/// It first merges its recorded inputs, which are files and what other projects make of theirs. If it is
/// live, it then takes rows as they come, until it is told to end.
class Worker {
 public:
  /// What a worker that has nothing to do waits for, beside its bell.
  struct Pause {
    /// It can do nothing until this has rows, or room.
    Conduit* conduit = nullptr;
    /// A wall time.
    Nanos until = kEndOfTime;
  };

  Worker(std::shared_ptr<const plan::Plan> plan, const ProjectSettings& settings, Log& log);

  /// The one whose thread this is, if any.
  static Worker* of_this_thread() { return current; }

  // For any thread, though only the parts of the machine that never change may be read.

  const Machine& machine() const { return host_->machine(); }
  const std::shared_ptr<detail::Host>& host() const { return host_; }
  const ProjectSettings& settings() const { return settings_; }
  Doorbell& bell() { return bell_; }
  Inbox& inbox() { return inbox_; }

  /// Runs the command with the project to itself, after the rows pushed so far. While the worker has no
  /// thread, that is at once.
  void post(Inbox::Command command);
  /// A live worker then runs what it has, and ends.
  void request_end(Ending ending);
  bool has_ended() const { return has_ended_; }
  // Counts of batches, pushes and commands. One is done only once all that came of it is sent.
  std::uint64_t accepted() const;
  std::uint64_t done() const { return done_; }

  // Before the start.

  /// Of rows with the same time, those of the channel added first go first.
  void add_input(Channel& channel, std::vector<Inflow> by_binding);
  void add_output(Channel& channel, plan::StreamId stream, const FeedTarget& target);
  /// From now on, commands wait for a thread to call `work`.
  void expect_thread(bool is_live);

  // For that thread.

  void adopt_this_thread() { current = this; }
  /// Runs a share of the rows, and sends on what came of them. Gives nothing if there may be more.
  std::optional<Pause> work();
  /// The worker takes no input while the channel, which its callbacks push to, is full.
  void add_push_channel(std::shared_ptr<PushChannel> channel) {
    push_channels_.push_back(std::move(channel));
  }
  /// Ends without touching the project again, after `work` has thrown.
  void give_up();
  /// After the end. Runs the commands that are left.
  void leave_thread();

 private:
  Conduit* full_output() const;
  std::optional<Pause> take_recorded();
  std::optional<Pause> end_recorded(Ending ending);
  std::optional<Pause> take_live();
  bool take_live_batches();
  void end(Ending ending);
  void send_outputs();
  void disconnect(Ending ending);

  static inline thread_local Worker* current = nullptr;

  Doorbell bell_;
  Inbox inbox_{bell_};
  ProjectSettings settings_;
  std::shared_ptr<detail::Host> host_;
  LiveClock clock_;
  Intake intake_;

  std::vector<Channel*> inputs_;
  Merge merge_;
  std::vector<Merge::Cursor> live_inputs_;
  std::deque<Feed> feeds_;
  std::vector<Channel*> outputs_;
  std::vector<std::shared_ptr<PushChannel>> push_channels_;

  bool is_live_ = false;
  bool has_read_recorded_ = false;
  std::uint64_t batches_done_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<Ending> requested_end_ = Ending::None;
  std::atomic<bool> has_ended_ = false;

  /// Held by whoever uses the project while it has no thread.
  std::recursive_mutex handover_;
  bool has_thread_ = false;
};

}  // namespace weir
