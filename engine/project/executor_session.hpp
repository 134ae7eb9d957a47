// Makes an Executor safe to call from the callbacks of its own subscribers.
#pragma once

#include <exception>
#include <functional>
#include <mutex>

#include "project/fused_input.hpp"
#include "weir/detail/ports.hpp"
#include "weir/subscription.hpp"

namespace weir::detail {

/// A host program's callbacks may do anything: push, subscribe, unsubscribe or throw. The executor session
/// defers each such call, and any exception, until the current input step is done. Except for `layout_of`, it
/// belongs to one thread at a time.
class ExecutorSession : public std::enable_shared_from_this<ExecutorSession> {
 public:
  using ExceptionHandler = std::function<void(const std::exception_ptr&)>;

  ExecutorSession(std::shared_ptr<const plan::Plan> plan, const ExecutorOptions& options, Log& log)
      : executor_(std::move(plan), options, log) {}
  ExecutorSession(std::shared_ptr<const plan::Plan> plan, const ExecutorOptions& options,
                  std::unique_ptr<Log> log)
      : own_log_(std::move(log)), executor_(std::move(plan), options, *own_log_) {}

  const Executor& executor() const { return executor_; }
  /// The layout for the stream's Row objects, which may outlive the executor session. Any thread may call
  /// this.
  std::shared_ptr<const RowLayout> layout_of(plan::StreamId stream) const;

  /// From now on, exceptions from callbacks go to `handler`, and not to the caller that started the input
  /// step.
  void join_runtime(ExceptionHandler handler) { exception_handler_ = std::move(handler); }
  /// `check` receives the time of each pushed row, and returns the reason to reject the row, if there is one.
  void set_time_check(std::function<std::optional<std::string>(Nanos)> check) {
    check_time_ = std::move(check);
  }
  bool is_in_runtime() const { return exception_handler_ != nullptr; }

  /// Runs `input` on the executor. A worker calls this, only between input steps and before the end of input.
  template <class Input>
  void run_input(const Input& input) {
    if (has_failed_) [[unlikely]]
      refuse_if_ended();
    run([&] { input(executor_); });
  }

  void push(const Executor::Port& port, const std::byte* row, ConstraintCheck check);

  /// The fast path of `push`, for a port with a TIME column and a row that is known to meet its constraints.
  void push_at(Nanos time, const Executor::Port& port, const std::byte* row) {
    if (phase_ != Phase::Idle || !executor_.can_run_immediately(time)) [[unlikely]]
      return push(port, row, ConstraintCheck::Skip);
    run([&] { executor_.run_at(time, port, row, time); });
  }

  /// Returns the port's push, fused with its reader into one kernel, or null if they cannot be fused.
  FusedInput* fused_input(const Executor::Port& port, const FusedInput::Form& form);
  void complete_row(FusedInput& input, lower::Status status, const std::byte* row) {
    run([&] { input.complete_row(status, row); });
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

  using TableChange = std::function<void(StoredTable&)>;
  /// Whether a stream's callback is running.
  bool is_inside_input() const { return phase_ == Phase::Running && !is_running_post_; }
  /// Runs `change` on the table at once. Throws if it is called inside an input step, where
  /// `change_table_or_wait` defers the change.
  void change_table(plan::TableId table, const TableChange& change);
  void change_table_or_wait(plan::TableId table, TableChange change);
  Slot find_in_table(plan::TableId table, const std::byte* key_row);

  Subscription subscribe(plan::StreamId stream, std::unique_ptr<Subscriber> subscriber);
  void unsubscribe(Subscriber& subscriber);

  // Subscribers call the next two functions while they are handling a row.
  void report_null(Subscriber& subscriber, const Place& place, const std::byte* row);
  void keep_exception();

 private:
  enum class Phase : std::uint8_t { Idle, Running, Ended };
  using Action = std::function<void(ExecutorSession&)>;

  static constexpr RowMetadata kPushed{.is_live = true, .source = "push"};

  void run_row(const Executor::Port& port, const std::byte* row, ConstraintCheck check) {
    if (check == ConstraintCheck::Required && !executor_.check_constraints(port, row, kPushed.source)) return;
    if (const auto fault = check_time_ && port.time ? check_time_(port.time->load<Nanos>(row)) : std::nullopt)
      return executor_.reject(port, row, {RejectCode::Late, *fault}, kPushed.source);
    executor_.push(port, row, kPushed);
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
  /// Whether `run` has more to handle after an input step: deferred actions, an exception, or the end of the
  /// executor session.
  bool has_deferred_work_ = false;
  bool is_finished_ = false;
  bool has_failed_ = false;
  bool is_running_post_ = false;
  bool is_restored_ = false;
  std::unique_ptr<Log> own_log_;
  Executor executor_;
  std::map<std::pair<plan::InputId, FusedInput::Form>, std::unique_ptr<FusedInput>> fused_inputs_;
  mutable std::mutex layouts_mutex_;
  mutable std::map<plan::StreamId, std::shared_ptr<const RowLayout>> layouts_;
  ExceptionHandler exception_handler_;
  std::function<std::optional<std::string>(Nanos)> check_time_;
  std::vector<Action> waiting_actions_;
  std::vector<Action> running_actions_;
  Pool waiting_rows_;
  std::exception_ptr callback_exception_;
  std::map<const Subscriber*, std::unique_ptr<Subscriber>> subscribers_;
};

}  // namespace weir::detail
