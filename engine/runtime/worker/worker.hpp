#pragma once

#include "runtime/worker/worker_inputs.hpp"
#include "runtime/worker/worker_outputs.hpp"

namespace weir {

/// One project between its channels. It has no thread of its own: a runner calls `work`.
///
/// It first merges its recorded inputs, which are files and what other projects make of theirs. If it is
/// live, it then takes rows as they come, until it is told to end.
class Worker {
 public:
  enum class Mode {
    Recorded,
    Live,
    /// Live, and it takes live rows also while it waits for recorded ones, which come at their own pace.
    Paced,
  };

  /// What a worker that has nothing to do waits for, beside its bell.
  struct Wait {
    /// It can do nothing until this has rows, or room.
    std::shared_ptr<ChannelBase> channel = {};
    /// A wall time.
    Nanos until = kEndOfTime;
  };

  /// Recovers, and connects to its shared tables' stores, or throws. `runtime` tells the workers that belong
  /// together.
  Worker(const CompiledProject& project, Log& log, const void* runtime = nullptr, Durability durability = {});

  /// The one whose thread this is, if any.
  static Worker* of_this_thread() { return current; }

  // With the project to itself. Where no code is ever deployed, any thread may read what never changes.
  const Executor& executor() const { return instance_.executor(); }
  const plan::Plan& plan() const { return executor().plan(); }
  const std::shared_ptr<detail::ExecutorSession>& host() const { return instance_.host(); }
  const ProjectSettings& settings() const { return instance_.settings(); }
  /// Null without a journal, and once the worker has ended.
  InputJournal* journal() const { return has_ended_ ? nullptr : instance_.journal(); }
  const std::shared_ptr<const plan::Plan>& plan_before_edit() const { return instance_.plan_before_edit(); }
  /// Nothing if the code has no such stream.
  std::optional<StreamOffset> position_of(const std::string& stream) const;
  void attach(InputChannel input) {
    has_ended_ ? add_input(std::move(input)) : inputs_.add(std::move(input));
  }
  void attach(OutputChannel output) {
    has_ended_ ? add_output(std::move(output)) : outputs_.add(std::move(output));
  }
  void close_outputs_of(const LiveConnector& connector) { outputs_.close_those_of(connector); }
  /// Puts the inputs so far on disk, and sends what came of them. A failure also ends the worker.
  void flush();
  void run_waiting_rows();

  // Under a Hold, the steps of a deploy. Unless the last is reached, the old code goes on.
  PendingVersion pending_version(const CompiledProject& project, std::vector<std::string> drops) const {
    return instance_.pending_version(project, std::move(drops));
  }
  void make_ready(PendingVersion& next);
  void adopt(PendingVersion next);

  // For any thread.
  const std::string& name() const { return name_; }
  /// Null without a journal.
  const JournalHandle* journal_handle() const {
    return instance_.journal() != nullptr ? &instance_.journal()->journal_handle() : nullptr;
  }
  /// Tells the numbers of this project's rows from all others. A journal keeps it.
  std::uint64_t run_id() const { return run_id_; }
  /// Whether it has run its files, and given its readers all their earlier rows.
  bool is_live() const { return is_live_; }
  const void* runtime() const { return runtime_; }
  const std::shared_ptr<EventCount>& waker() const { return waker_; }
  Mailbox& inbox() { return inbox_; }

  /// Runs the command with the project to itself, after the rows pushed so far and with those on disk. While
  /// the worker has no thread, that is at once.
  void post(Mailbox::Command command);
  // These two go by `post`.
  void add_input(InputChannel input);
  void add_output(OutputChannel output);

  /// From then on nothing waits for a time: the wall clock moves nothing, and rows under max_delay run at
  /// once, unless a journal keeps them.
  void wind_down() {
    post([this] { clock_.freeze(); });
  }
  /// It then runs the pushes that it has taken, and ends.
  void request_end(EndReason ending);
  /// From now on it does not wait long for a store that is out of reach. Under a journal it ends where a file
  /// breaks off, to go on from there next time.
  void hurry();
  bool has_ended() const { return has_ended_; }
  bool has_failed() const { return has_ended_ && !stats().failure.empty(); }
  // Counts of batches, pushes and commands. One is done only once all that came of it is sent.
  std::uint64_t accepted() const { return inbox_.accepted() + inputs_.sent() + outputs_.lagged(); }
  std::uint64_t done() const { return done_; }

  /// Asks for newer stats, which come even while the worker is held back.
  void request_stats();
  bool has_newer_stats() const { return !wants_stats_ || has_ended_; }
  ProjectStats stats() const;
  void note_connector_failure(std::string message);
  /// Why any of its sources and sinks have failed.
  std::vector<std::string> connector_failures() const;

  /// From now on, commands wait for a thread to call `work`.
  void expect_thread(Mode mode);

  // For that thread.

  void adopt_this_thread() { current = this; }
  /// Runs a share of the rows, and sends on what came of them. Gives nothing if there may be more.
  std::optional<Wait> work();
  /// The worker takes no input while the channel, which its callbacks push to, is full.
  void add_push_channel(std::shared_ptr<PushChannel> channel) {
    push_channels_.push_back(std::move(channel));
  }
  /// Ends without touching the project again, after `work` has thrown.
  void give_up(std::string failure);
  /// After the end. Runs the commands that are left.
  void leave_thread();

 private:
  std::shared_ptr<ChannelBase> full_output() const;
  template <class Work>
  void or_fail(const Work& work);
  void hand_over(Mailbox::Command command);
  std::optional<Wait> run_round();
  std::optional<Wait> take_inputs();
  std::optional<Wait> take_live(EndReason ending);
  std::size_t key_bytes() const {
    return instance_.journal() != nullptr ? instance_.journal()->key_bytes() : 0;
  }
  void checkpoint();
  enum class RunState { Running, Ended };
  void publish_stats(RunState state, std::string failure = {});
  void end(EndReason ending);
  void disconnect(std::string failure);

  static inline thread_local Worker* current = nullptr;

  std::shared_ptr<EventCount> waker_ = std::make_shared<EventCount>();
  std::shared_ptr<std::atomic<bool>> has_store_news_ = std::make_shared<std::atomic<bool>>(false);
  Mailbox inbox_{waker_};
  std::string name_;
  const void* runtime_;
  ProjectInstance instance_;
  std::uint64_t run_id_;
  LiveClock clock_{instance_};
  Ingress intake_{instance_, clock_};
  WorkerInputs inputs_{intake_, clock_};
  WorkerOutputs outputs_{instance_};
  std::vector<std::shared_ptr<PushChannel>> push_channels_;

  Mode mode_ = Mode::Recorded;
  bool has_read_recorded_ = false;
  Checkpoints checkpoints_;
  /// Of what was done outside `work`, which then throws it.
  std::exception_ptr failure_;
  std::atomic<bool> is_live_ = false;
  std::atomic<bool> is_in_hurry_ = false;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<EndReason> requested_end_ = EndReason::None;
  std::atomic<bool> has_ended_ = false;

  std::atomic<bool> wants_stats_ = false;
  mutable std::mutex stats_mutex_;
  ProjectStats stats_;
  std::vector<std::string> connector_failures_;

  /// Held by whoever uses the project while it has no thread.
  std::recursive_mutex handover_;
  bool has_thread_ = false;
};

}  // namespace weir
