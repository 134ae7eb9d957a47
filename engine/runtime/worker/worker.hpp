// The thread-safe handle to one project that runs between its input and output channels.
#pragma once

#include <mutex>

#include "base/notifier.hpp"
#include "runtime/channel/deadlock_detector.hpp"
#include "runtime/worker/running_project.hpp"

namespace weir {

/// What the workers of one runtime share.
struct WorkerGroup {
  DeadlockDetector deadlock_detector;
  /// Notified after each round of a worker, and when a worker or a connector ends.
  Notifier changes;
};

/// Any thread may call a Worker. The project itself is reached only through `post` or a WorkerPause, and a
/// WorkerLoop runs it.
class Worker {
 public:
  using Command = std::function<void(RunningProject&)>;

  /// Recovers the project, and connects to its shared tables' stores, or throws.
  Worker(const CompiledProject& project, Log& log, std::shared_ptr<WorkerGroup> group,
         Durability durability = {});

  /// The worker whose loop runs on the calling thread, if any.
  static Worker* of_this_thread() { return current; }
  /// The project if this is the worker's own thread, as in a callback. Otherwise null.
  RunningProject* project_if_own_thread() { return current == this ? &project_ : nullptr; }

  const std::string& name() const { return name_; }
  const WorkerGroup& group() const { return *group_; }
  /// The code that runs now. Only its plan and its layouts may be read.
  std::shared_ptr<const detail::ExecutorSession> code() { return project_.instance().session_snapshot(); }
  /// Null without a journal.
  const JournalHandle* journal_handle() const { return journal_handle_; }
  std::uint64_t run_id() const { return project_.run_id(); }
  const std::shared_ptr<EventCount>& waker() const { return waker_; }
  HealthBoard& health() { return health_; }

  /// Runs the command with exclusive access to the project, once the rows pushed so far have run and been
  /// committed. While the worker has no loop, the command runs at once.
  void post(Command command);
  void add_input(InputChannel input);
  void add_output(OutputChannel output);
  /// The queues for pushes. Each row names an Ingress from `route_for_pushes`.
  Mailbox& mailbox() { return mailbox_; }
  /// Returns the way in for rows that are pushed in the layout of that input of that plan. It lives as long
  /// as the worker.
  Ingress& route_for_pushes(const std::shared_ptr<const plan::Plan>& plan, plan::InputId input);

  /// From now on the worker does not wait long for an unreachable store. With a journal, it ends where a file
  /// is interrupted, so as to resume there at the next start.
  void begin_shutdown();
  /// Asks the worker to run the pushes that it has accepted, and then end.
  void request_end(EndReason end_reason);

  const WorkerStatus& status() const { return status_; }
  void show_rebuilt_share(double share) { status_.rebuilt_share = share; }
  bool has_ended() const { return status_.phase == WorkerStatus::Phase::Ended; }
  bool has_failed() const { return has_ended() && !status_.stats().failure.empty(); }
  /// Whether one round has taken kMaxStall, as when the disk hangs.
  bool is_stalled() const;
  /// The counterpart of WorkerStatus::done: all that has been sent to the worker.
  std::uint64_t accepted() {
    return mailbox_.accepted() + project_.inputs().sent() + project_.outputs().lagged();
  }
  /// Has the worker publish its stats, even under backpressure, and then call `on_published`.
  void refresh_stats(std::function<void()> on_published);

 private:
  friend class WorkerLoop;
  friend class WorkerPause;

  void dispatch(Mailbox::Command command);

  static inline thread_local Worker* current = nullptr;

  std::string name_;
  std::shared_ptr<WorkerGroup> group_;
  std::shared_ptr<EventCount> waker_ = std::make_shared<EventCount>();
  Mailbox mailbox_{waker_};
  HealthBoard health_;
  WorkerStatus status_;
  RunningProject project_;
  const JournalHandle* journal_handle_;

  std::atomic<bool> is_shutting_down_ = false;
  std::atomic<EndReason> requested_end_ = EndReason::None;

  std::mutex push_routes_mutex_;
  std::map<std::pair<const plan::Plan*, plan::InputId>, Ingress> push_routes_;

  /// Held by whoever uses the project while it has no loop.
  std::recursive_mutex handover_;
  bool has_loop_ = false;
};

}  // namespace weir
