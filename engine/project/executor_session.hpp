#pragma once

#include <exception>
#include <functional>
#include <mutex>

#include "project/fused_input.hpp"
#include "weir/detail/ports.hpp"
#include "weir/subscription.hpp"

namespace weir::detail {

/// Stands between a machine and a program whose callbacks may do anything: push, subscribe, unsubscribe or
/// throw. Whatever they ask for waits until the current input is done.
class ExecutorSession : public std::enable_shared_from_this<ExecutorSession> {
 public:
  using ExceptionHandler = std::function<void(const std::exception_ptr&)>;

  ExecutorSession(std::shared_ptr<const plan::Plan> plan, const ExecutorOptions& options, Log& log)
      : executor_(std::move(plan), options, log) {}
  ExecutorSession(std::shared_ptr<const plan::Plan> plan, const ExecutorOptions& options,
                  std::unique_ptr<Log> log)
      : own_log_(std::move(log)), executor_(std::move(plan), options, *own_log_) {}

  const Executor& executor() const { return executor_; }
  /// That of the stream's Rows, which may outlive the host. Any thread may ask.
  std::shared_ptr<const RowLayout> layout_of(plan::StreamId stream) const;

  /// What callbacks throw then goes to the handler, and not to the caller of an input.
  void join_runtime(ExceptionHandler handler) { exception_handler_ = std::move(handler); }
  /// `check` gives the reason for which a pushed row of that time is rejected, if there is one.
  void check_times_by(std::function<std::optional<std::string>(Nanos)> check) {
    check_time_ = std::move(check);
  }
  bool is_in_runtime() const { return exception_handler_ != nullptr; }

  /// For a worker, between inputs and before the end. `input` is given the machine.
  template <class Input>
  void run_input(const Input& input) {
    if (has_failed_) [[unlikely]]
      refuse_if_ended();
    run([&] { input(executor_); });
  }

  void push(const Executor::Port& port, const std::byte* row, ConstraintCheck check);

  /// The quick way, for a row that is known to fit a port with a TIME column.
  void push_at(Nanos time, const Executor::Port& port, const std::byte* row) {
    if (phase_ != Phase::Idle || !executor_.runs_at_once(time)) [[unlikely]]
      return push(port, row, ConstraintCheck::Skip);
    run([&] { executor_.run_at(time, port, row, time); });
  }

  /// Null if the port has none.
  FusedInput* fused_input(const Executor::Port& port, const FusedInput::Form& form);
  void conclude(FusedInput& input, lower::Status status, const std::byte* row) {
    run([&] { input.conclude(status, row); });
  }

  void advance_to(Nanos time);
  void finish();
  /// Ends between inputs, and leaves windows open and rows under max_delay waiting.
  void suspend();
  /// After this, the machine is only read.
  void note_failure();

  std::string save() const;
  void restore(std::string_view saved);

  /// What it throws comes out as a callback's does.
  void post(std::function<void()> work);

  using TableChange = std::function<void(StoredTable&)>;
  /// Whether a stream's callback is running.
  bool is_inside_input() const { return phase_ == Phase::Running && !is_running_post_; }
  /// Throws inside an input.
  void change_table(plan::TableId table, const TableChange& change);
  void change_table_or_wait(plan::TableId table, TableChange change);
  Slot find_in_table(plan::TableId table, const std::byte* key_row);

  Subscription subscribe(plan::StreamId stream, std::unique_ptr<Subscriber> subscriber);
  void unsubscribe(Subscriber& subscriber);

  // For subscribers, while they have a row.
  void report_null(Subscriber& subscriber, const Place& place, const std::byte* row);
  void keep_exception();

 private:
  enum class Phase : std::uint8_t { Idle, Running, Ended };
  using Action = std::function<void(ExecutorSession&)>;

  static constexpr RowMetadata kPushed{.is_live = true, .source = "push"};

  void run_row(const Executor::Port& port, const std::byte* row, ConstraintCheck check) {
    if (check == ConstraintCheck::Required && !executor_.screen(port, row, kPushed.source)) return;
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
      note_failure();
      throw;
    }
    if (has_loose_ends_) [[unlikely]]
      return tie_loose_ends();
    phase_ = Phase::Idle;
  }

  void between_inputs(Action action);
  void tie_loose_ends();
  void refuse_if_ended() const;

  Phase phase_ = Phase::Idle;
  /// Whether there are actions, an exception or the end to see to.
  bool has_loose_ends_ = false;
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
