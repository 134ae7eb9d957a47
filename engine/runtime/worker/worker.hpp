// Runs one project between its input and output channels.
#pragma once

#include "runtime/worker/worker_inputs.hpp"
#include "runtime/worker/worker_outputs.hpp"

namespace weir {

/// A worker has no thread of its own: `run_worker` calls `work` in a loop.
///
/// It first merges its recorded inputs by time. These are files, and other projects' output from their files.
/// A live worker then takes rows as they come, until it is told to end.
class Worker {
 public:
  enum class Mode {
    Recorded,
    Live,
    /// Like Live, but it also takes live rows while it waits for recorded ones, which are paced.
    Paced,
  };

  /// What an idle worker waits for, besides a wake-up.
  struct Wait {
    /// If set, the worker is blocked until this channel has rows, or room.
    std::shared_ptr<ChannelBase> channel = {};
    /// The wall time at which to call `work` again.
    Nanos until = kEndOfTime;
  };

  /// Recovers the project, and connects to its shared tables' stores, or throws. `runtime` is an opaque id
  /// that the workers of one runtime share.
  Worker(const CompiledProject& project, Log& log, const void* runtime = nullptr, Durability durability = {});

  /// The worker that runs on the calling thread, if any.
  static Worker* of_this_thread() { return current; }

  // These need exclusive access to the project. If no code is ever deployed, any thread may read what never
  // changes.
  const Executor& executor() const { return instance_.executor(); }
  const plan::Plan& plan() const { return executor().plan(); }
  const std::shared_ptr<detail::ExecutorSession>& session() const { return instance_.session(); }
  const ProjectSettings& settings() const { return instance_.settings(); }
  /// Null without a journal, and once the worker has ended.
  InputJournal* journal() const { return has_ended_ ? nullptr : instance_.journal(); }
  const std::shared_ptr<const plan::Plan>& plan_before_edit() const { return instance_.plan_before_edit(); }
  /// Returns the stream's current offset, or nothing if the code has no such stream.
  std::optional<StreamOffset> position_of(const std::string& stream) const;
  void attach(InputChannel input) {
    has_ended_ ? add_input(std::move(input)) : inputs_.add(std::move(input));
  }
  void attach(OutputChannel output) {
    has_ended_ ? add_output(std::move(output)) : outputs_.add(std::move(output));
  }
  void close_outputs_of(const LiveConnector& connector) { outputs_.close_those_of(connector); }
  /// Commits the input steps so far, and then sends their outputs and acknowledgements. A failure also ends
  /// the worker.
  void flush();
  void run_waiting_rows();

  // The steps of a deploy, which need a WorkerPause. Until `adopt` succeeds, the old code stays in force.
  PendingVersion pending_version(const CompiledProject& project, std::vector<std::string> drops) const {
    return instance_.pending_version(project, std::move(drops));
  }
  void prepare(PendingVersion& next);
  /// Commits the deploy as one journal frame. If that fails, it throws ProjectBusy; after that, nothing can
  /// refuse the deploy.
  void adopt(PendingVersion next);

  // For any thread.
  const std::string& name() const { return name_; }
  /// Null without a journal.
  const JournalHandle* journal_handle() const {
    return instance_.journal() != nullptr ? &instance_.journal()->journal_handle() : nullptr;
  }
  /// Identifies the numbering of this project's rows. With a journal, it survives restarts.
  std::uint64_t run_id() const { return run_id_; }
  /// Whether the worker has finished its files, and has backfilled all its readers.
  bool is_live() const { return is_live_; }
  const void* runtime() const { return runtime_; }
  const std::shared_ptr<EventCount>& waker() const { return waker_; }
  Mailbox& mailbox() { return mailbox_; }

  /// Runs the command with exclusive access to the project, once the rows pushed so far have run and been
  /// committed. While the worker has no thread, the command runs at once.
  void post(Mailbox::Command command);
  // These two are queued as commands.
  void add_input(InputChannel input);
  void add_output(OutputChannel output);

  /// Stops the wall clock from moving the project's clock. From then on, rows under max_delay run at once,
  /// unless a journal keeps them.
  void freeze_clock() {
    post([this] { clock_.freeze(); });
  }
  /// Asks the worker to run the pushes that it has accepted, and then end.
  void request_end(EndReason end_reason);
  /// From now on the worker does not wait long for an unreachable store. With a journal, it ends where a file
  /// is interrupted, so as to resume there at the next start.
  void begin_shutdown();
  bool has_ended() const { return has_ended_; }
  bool has_failed() const { return has_ended_ && !stats().failure.empty(); }
  // Counts of batches, pushes, commands and backfills. Each is done only once all its output has been sent.
  std::uint64_t accepted() const { return mailbox_.accepted() + inputs_.sent() + outputs_.lagged(); }
  std::uint64_t done() const { return done_; }

  /// Asks for newer stats, which are published even under backpressure.
  void request_stats();
  bool has_newer_stats() const { return !wants_stats_ || has_ended_; }
  ProjectStats stats() const;
  void record_connector_failure(std::string message);
  /// The errors of the project's sources and sinks that have failed.
  std::vector<std::string> connector_failures() const;

  /// From now on, commands wait for a thread to call `work`.
  void expect_thread(Mode mode);

  // For the thread that runs the worker.

  void adopt_this_thread() { current = this; }
  /// Runs one round of input steps, and sends the output. Returns what to wait for, or nothing if there may
  /// be more work.
  std::optional<Wait> work();
  /// Registers a channel that the project's callbacks push to. The worker takes no input while it is full.
  void add_push_channel(std::shared_ptr<PushChannel> channel) {
    push_channels_.push_back(std::move(channel));
  }
  /// Ends without touching the project again, after `work` has thrown.
  void end_after_failure(std::string failure);
  /// Called after the worker has ended. Runs the commands that are left.
  void leave_thread();

 private:
  std::shared_ptr<ChannelBase> full_output() const;
  template <class Work>
  void run_or_fail(const Work& work);
  void dispatch(Mailbox::Command command);
  std::optional<Wait> run_round();
  std::optional<Wait> take_inputs();
  std::optional<Wait> take_live(EndReason end_reason);
  std::size_t key_bytes() const {
    return instance_.journal() != nullptr ? instance_.journal()->key_bytes() : 0;
  }
  void checkpoint();
  enum class RunState { Running, Ended };
  void publish_stats(RunState state, std::string failure = {});
  void end(EndReason end_reason);
  void disconnect(std::string failure);

  static inline thread_local Worker* current = nullptr;

  std::shared_ptr<EventCount> waker_ = std::make_shared<EventCount>();
  std::shared_ptr<std::atomic<bool>> has_store_changes_ = std::make_shared<std::atomic<bool>>(false);
  Mailbox mailbox_{waker_};
  std::string name_;
  const void* runtime_;
  ProjectInstance instance_;
  std::uint64_t run_id_;
  LiveClock clock_{instance_};
  Ingress ingress_{instance_, clock_};
  WorkerInputs inputs_{ingress_, clock_};
  WorkerOutputs outputs_{instance_};
  std::vector<std::shared_ptr<PushChannel>> push_channels_;

  Mode mode_ = Mode::Recorded;
  bool has_read_recorded_ = false;
  Checkpoints checkpoints_;
  /// A failure in a call from outside `work`, which `work` then rethrows.
  std::exception_ptr failure_;
  std::atomic<bool> is_live_ = false;
  std::atomic<bool> is_shutting_down_ = false;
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
