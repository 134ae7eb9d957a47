// Makes an Executor safe to call from the callbacks of its own subscribers.
#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <set>

#include "project/admission.hpp"
#include "weir/detail/ports.hpp"
#include "weir/subscription.hpp"

namespace weir::detail {

/// The source that a rejected row names if it was pushed.
constexpr const char* kPushSource = "push";

/// A host program's callbacks may do anything: push, subscribe, unsubscribe or throw. The executor session
/// defers each such call, and any exception, until the current input step is done. Except for `layout_of` and
/// `warn_once`, it belongs to one thread at a time.
class ExecutorSession : public std::enable_shared_from_this<ExecutorSession> {
 public:
  using ExceptionHandler = std::function<void(const std::exception_ptr&)>;

  ExecutorSession(std::shared_ptr<const plan::Plan> plan, const ExecutorOptions& options, Log& log)
      : log_(log), executor_(std::move(plan), options, log) {}
  ExecutorSession(std::shared_ptr<const plan::Plan> plan, const ExecutorOptions& options,
                  std::unique_ptr<Log> log)
      : own_log_(std::move(log)), log_(*own_log_), executor_(std::move(plan), options, log_) {}

  const Executor& executor() const { return executor_; }
  /// The layout for the stream's Row objects, which may outlive the executor session. Any thread may call
  /// this.
  std::shared_ptr<const RowLayout> layout_of(plan::StreamId stream) const;
  /// Logs a warning, unless it has been logged before. Any thread may call this.
  void warn_once(const std::string& message) const;

  /// From now on, exceptions from callbacks go to `handler`, and not to the caller that started the input
  /// step.
  void join_runtime(ExceptionHandler handler) { exception_handler_ = std::move(handler); }
  /// Applies max_ahead to the rows that are pushed to a port. Call it before the first of them.
  void check_ahead_with(Admission::AheadCheck check) { check_ahead_ = std::move(check); }
  bool is_in_runtime() const { return exception_handler_ != nullptr; }
  /// Says that a journal records the input steps. From now on, `advance_to` first calls `record_advance`, and
  /// the host program can neither write tables nor restore.
  void join_journal(std::function<void(Nanos)> record_advance) {
    record_advance_ = std::move(record_advance);
  }
  /// Throws, with these names of the call and of its alternative, if a journal records the input steps.
  void refuse_if_journalled(std::string_view call, std::string_view instead) const;

  /// Runs `input` on the executor. A worker calls this, only between input steps and before the end of input.
  template <class Input>
  void run_input(const Input& input) {
    if (has_failed_) [[unlikely]]
      refuse_if_ended();
    run([&] { input(executor_); });
  }

  /// Runs each row as an input step. The same rules hold as for `run_input`.
  void admit(Admission& admission, std::span<const InputRow> rows, Delivery delivery, PublishAck& ack) {
    while (!rows.empty())
      run_input(
          [&](Executor& executor) { rows = rows.subspan(admission.run(executor, rows, delivery, ack)); });
  }

  /// Runs a live row, or from inside a callback copies it, to run after the current input step.
  void push(Admission& admission, const std::byte* row, ConstraintCheck check);
  void push(const Executor::Port& port, const std::byte* row, ConstraintCheck check);

  bool is_idle() const { return phase_ == Phase::Idle; }
  /// Returns the pipeline that runs a host's pushes in this form, or null if the project has none.
  InputPipeline* pipeline_for(const Executor::Port& port, InputPipeline::Form form);
  /// Completes the input step for which a pipeline has returned this status.
  void finish_step(InputPipeline& pipeline, lower::Status status) {
    run([&] { pipeline.finish_step(status); });
  }

  void advance_to(Nanos time);
  void finish();
  /// Ends the input, but leaves windows open and rows waiting under max_delay. Call it only between input
  /// steps.
  void suspend();
  /// Ends the executor session as failed. Afterwards the executor is only read.
  void record_failure();

  std::string save() const;
  void restore(std::string_view saved);

  /// Runs `work` between input steps. An exception from it is handled like one from a callback.
  void post(std::function<void()> work);
  /// Runs `pushes`, and then the work that they have given to `post_after_group`, even if they throw.
  void run_as_group(const std::function<void()>& pushes);
  /// Like `post`, but also waits for the end of any `run_as_group`.
  void post_after_group(std::function<void()> work);

  using TableChange = std::function<void(StoredTable&)>;
  /// Whether an input step, or work that was deferred during one, is under way.
  bool is_running() const { return phase_ == Phase::Running; }
  /// Whether a stream's callback is running.
  bool is_inside_input() const { return phase_ == Phase::Running && !is_running_post_; }
  /// Runs `change` on the table at once. Throws if it is called inside an input step, where
  /// `change_table_or_wait` defers the change.
  void change_table(plan::TableId table, const TableChange& change);
  void change_table_or_wait(plan::TableId table, TableChange change);
  Slot find_in_table(plan::TableId table, const std::byte* key_row);

  Subscription subscribe(plan::StreamId stream, std::unique_ptr<Subscriber> subscriber);
  void unsubscribe(Subscriber& subscriber);
  std::size_t subscriptions() const { return subscribers_.size(); }

  // Subscribers call the next two functions while they are handling a row.
  void report_null(Subscriber& subscriber, const Place& place, const std::byte* row);
  void keep_exception();

 private:
  enum class Phase : std::uint8_t { Idle, Running, Ended };
  using Action = std::function<void(ExecutorSession&)>;

  void run_row(Admission& admission, const std::byte* bytes, ConstraintCheck check) {
    const InputRow row{.row = bytes, .check = check};
    admission.run(executor_, {&row, 1}, {.is_live = true}, pushed_);
  }

  template <class Work>
  void run(const Work& work) {
    phase_ = Phase::Running;
    try {
      work();
    } catch (...) {
      record_failure();
      throw;
    }
    if (has_deferred_work_) [[unlikely]]
      return run_deferred_work();
    phase_ = Phase::Idle;
  }

  void run_between_inputs(Action action);
  void run_deferred_work();
  void refuse_if_ended() const;

  Phase phase_ = Phase::Idle;

  bool is_finished_ = false;
  bool has_failed_ = false;
  bool is_running_post_ = false;
  bool is_restored_ = false;
  std::unique_ptr<Log> own_log_;
  Log& log_;
  Executor executor_;
  /// Whether `run` has more to handle after an input step: deferred actions, an exception, or the end of the
  /// executor session.
  bool& has_deferred_work_ = executor_.has_deferred_work();
  mutable std::mutex layouts_mutex_;
  mutable std::map<plan::StreamId, std::shared_ptr<const RowLayout>> layouts_;
  mutable std::mutex warnings_mutex_;
  mutable std::set<std::string> warnings_;
  ExceptionHandler exception_handler_;
  Admission::AheadCheck check_ahead_;
  /// The admissions of pushes, by input. Each is made at its first use.
  std::vector<std::unique_ptr<Admission>> admissions_;
  PublishAck pushed_;
  std::vector<Action> waiting_actions_;
  std::vector<Action> running_actions_;
  Pool waiting_rows_;
  std::exception_ptr callback_exception_;
  std::map<const Subscriber*, std::unique_ptr<Subscriber>> subscribers_;
  std::function<void(Nanos)> record_advance_;
  /// Set during `run_as_group`.
  std::optional<std::vector<std::function<void()>>> after_group_;
};

}  // namespace weir::detail
