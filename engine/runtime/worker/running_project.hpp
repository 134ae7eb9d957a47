// A worker's project with its channels, for whoever has exclusive access to it.
#pragma once

#include "runtime/worker/connection_reports.hpp"
#include "runtime/worker/mailbox.hpp"
#include "runtime/worker/worker_inputs.hpp"
#include "runtime/worker/worker_outputs.hpp"
#include "runtime/worker/worker_status.hpp"

namespace weir {

/// A project could not be paused or changed just now. Nothing has changed, and the caller may try again.
class ProjectBusy : public Error {
 public:
  using Error::Error;
};

/// It is not thread-safe. Only a WorkerLoop, a command that is posted to the Worker, and a WorkerPause can
/// reach it, and they never overlap.
class RunningProject {
 public:
  /// The thread-safe parts of a Worker.
  struct Shared {
    std::shared_ptr<EventCount> waker;
    Mailbox& mailbox;
    HealthBoard& health;
    WorkerStatus& status;
  };

  /// Recovers the project, and connects to its shared tables' stores, or throws.
  RunningProject(const CompiledProject& project, Durability durability, Log& log, const Shared& shared);

  ProjectInstance& instance() { return instance_; }
  const Executor& executor() const { return instance_.executor(); }
  const plan::Plan& plan() const { return executor().plan(); }
  /// Null without a journal, and once the project has ended.
  InputJournal* journal() const { return has_ended() ? nullptr : instance_.journal(); }
  /// Identifies the numbering of the project's rows. With a journal, it survives restarts.
  std::uint64_t run_id() const { return run_id_; }
  /// Returns the stream's current offset, or nothing if the code has no such stream.
  std::optional<StreamOffset> position_of(const std::string& stream,
                                          Numbering numbering = Numbering::Live) const;

  WorkerInputs& inputs() { return inputs_; }
  WorkerOutputs& outputs() { return outputs_; }
  LiveClock& clock() { return clock_; }

  /// Runs the changes that the stores of shared tables have announced.
  void poll_stores();
  /// See ConnectionReports::run.
  Nanos report_connections() { return clock_.is_frozen() ? kEndOfTime : connection_reports_.run(); }
  /// Commits the input steps so far, and then sends their outputs and acknowledgements.
  void flush();
  /// Has each `flush` call `deliver`, which gives a host program the rows so far. That may run more input
  /// steps, so `flush` goes on until `deliver` returns false for having had no rows.
  void deliver_with(std::function<bool()> deliver) { deliver_ = std::move(deliver); }
  /// Runs work that changes the project. If it throws, the project's state is not whole, and all later such
  /// work throws the same.
  template <class Work>
  void run_or_fail(const Work& work) {
    rethrow_failure();
    try {
      work();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }
  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }
  void check_memory() const { weir::check_memory(instance_.settings(), executor(), key_bytes()); }
  void checkpoint();
  void publish_stats();

  // The last steps of a deploy. Until `adopt` succeeds, the old code stays in force.
  void prepare(PendingVersion& next);
  /// Commits the deploy as one journal frame. If that fails, it throws ProjectBusy; after that, nothing can
  /// refuse the deploy.
  void adopt(PendingVersion next);

  bool has_ended() const { return shared_.status.phase == WorkerStatus::Phase::Ended; }
  void end(EndReason end_reason);
  /// Ends without touching the project's state again.
  void end_after_failure(std::string failure);

 private:
  std::size_t key_bytes() const {
    return instance_.journal() != nullptr ? instance_.journal()->key_bytes() : 0;
  }
  ProjectStats stats() const;
  void disconnect(std::string failure);

  Shared shared_;
  std::shared_ptr<std::atomic<bool>> has_store_changes_ = std::make_shared<std::atomic<bool>>(false);
  ProjectInstance instance_;
  std::uint64_t run_id_;
  LiveClock clock_{instance_};
  WorkerInputs inputs_{instance_, clock_};
  WorkerOutputs outputs_{instance_, shared_.waker};
  ConnectionReports connection_reports_{shared_.health, instance_, clock_};
  Checkpoints checkpoints_;
  std::exception_ptr failure_;
  std::function<bool()> deliver_;
};

}  // namespace weir
