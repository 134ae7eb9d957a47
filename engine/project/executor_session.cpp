#include "project/executor_session.hpp"

#include <utility>

#include <fmt/core.h>

#include "operators/core/state_format.hpp"
#include "schema/row_copy.hpp"
#include "schema/struct_match.hpp"
#include "weir/error.hpp"

namespace weir::detail {
namespace {

class SessionTie final : public SubscriptionHandle {
 public:
  SessionTie(std::weak_ptr<ExecutorSession> session, Subscriber& subscriber)
      : session_(std::move(session)), subscriber_(subscriber) {}
  SessionTie(const SessionTie&) = delete;
  SessionTie& operator=(const SessionTie&) = delete;

  ~SessionTie() override {
    if (const auto session = session_.lock()) session->unsubscribe(subscriber_);
  }

 private:
  std::weak_ptr<ExecutorSession> session_;
  Subscriber& subscriber_;
};

}  // namespace

std::shared_ptr<const RowLayout> ExecutorSession::layout_of(plan::StreamId stream) const {
  const std::scoped_lock lock(layouts_mutex_);
  std::shared_ptr<const RowLayout>& layout = layouts_[stream];
  if (!layout) layout = std::make_shared<const RowLayout>(executor_.plan().schema_of(stream));
  return layout;
}

void ExecutorSession::warn_once(const std::string& message) const {
  std::unique_lock lock(warnings_mutex_);
  if (!warnings_.insert(message).second) return;
  lock.unlock();
  log_.warning(message);
}

void ExecutorSession::push(Admission& admission, const std::byte* row, ConstraintCheck check) {
  if (phase_ == Phase::Idle) return run([&] { run_row(admission, row, check); });
  refuse_if_ended();
  run_between_inputs(
      [&admission, copy = kept_row(admission.layout(), row, waiting_rows_)](ExecutorSession& session) {
        session.run_row(admission, copy, ConstraintCheck::Required);
        release_row(admission.layout(), copy, session.waiting_rows_);
      });
}

void ExecutorSession::push(const Executor::Port& port, const std::byte* row, ConstraintCheck check) {
  if (admissions_.size() <= port.id) admissions_.resize(port.id + 1);
  std::unique_ptr<Admission>& admission = admissions_[port.id];
  if (!admission) [[unlikely]]
    admission = std::make_unique<Admission>(
        executor_, port.id, SourceDescriptor{.name = kPushSource, .layout = port.layout},
        Admission::Options{.unchecked = std::vector<Column>(), .check_ahead = check_ahead_});
  push(*admission, row, check);
}

InputPipeline* ExecutorSession::pipeline_for(const Executor::Port& port, InputPipeline::Form form) {
  static_assert(Phase{0} == Phase::Idle && Phase{1} == Phase::Running);
  form.is_busy = &phase_;
  return executor_.has_input_pipelines(port) ? &InputPipeline::of(executor_, port, form) : nullptr;
}

void ExecutorSession::advance_to(Nanos time) {
  refuse_if_ended();
  run_between_inputs([time](ExecutorSession& session) {
    if (session.record_advance_) session.record_advance_(time);
    session.executor_.advance_to(time);
  });
}

void ExecutorSession::refuse_if_journalled(std::string_view call, std::string_view instead) const {
  if (record_advance_) throw Error(fmt::format("{} would bypass the journal: {}", call, instead));
}

void ExecutorSession::finish() {
  if (is_finished_) return;
  refuse_if_ended();
  is_finished_ = has_deferred_work_ = true;
  run_between_inputs([](ExecutorSession& session) { session.executor_.finish(); });
}

void ExecutorSession::suspend() {
  refuse_if_ended();
  is_finished_ = has_deferred_work_ = true;
  run([&] { executor_.suspend(); });
}

std::string ExecutorSession::save() const {
  if (is_inside_input()) throw Error("state cannot be saved inside a stream's callback: use Project::post");
  if (has_failed_) throw Error("the project's state is not whole, as it failed in the middle of an input");
  return executor_.save();
}

void ExecutorSession::restore(std::string_view saved) {
  refuse_if_journalled("restore", "the project gets its state from data_dir");
  refuse_if_ended();
  if (is_restored_) throw Error("the project's state is restored already");
  const SavedState state = executor_.restorable(decode_state(saved));
  is_restored_ = true;
  try {
    executor_.restore(state);
  } catch (...) {
    has_failed_ = has_deferred_work_ = true;
    if (phase_ == Phase::Idle) phase_ = Phase::Ended;
    throw;
  }
}

void ExecutorSession::post(std::function<void()> work) {
  run_between_inputs([work = std::move(work)](ExecutorSession& session) {
    session.is_running_post_ = true;
    try {
      work();
    } catch (...) {
      session.keep_exception();
    }
    session.is_running_post_ = false;
  });
}

void ExecutorSession::run_as_group(const std::function<void()>& pushes) {
  if (after_group_ || is_running()) return pushes();
  after_group_.emplace();
  std::exception_ptr thrown;
  const auto keeping_first_exception = [&](const auto& work) {
    try {
      work();
    } catch (...) {
      if (!thrown) thrown = std::current_exception();
    }
  };
  keeping_first_exception(pushes);
  const std::vector<std::function<void()>> due = *std::exchange(after_group_, std::nullopt);
  for (const std::function<void()>& work : due) keeping_first_exception([&] { post(work); });
  if (thrown) std::rethrow_exception(thrown);
}

void ExecutorSession::post_after_group(std::function<void()> work) {
  after_group_ ? after_group_->push_back(std::move(work)) : post(std::move(work));
}

void ExecutorSession::change_table(plan::TableId table, const TableChange& change) {
  refuse_if_journalled("a write to a table", "push the row with Runtime::input");
  if (is_inside_input()) {
    throw Error(
        "a commit cannot give its outcome inside a stream's callback: use force_commit, or Project::post");
  }
  refuse_if_ended();
  if (phase_ != Phase::Running) return run([&] { executor_.change_table(table, change); });
  is_running_post_ = false;
  try {
    executor_.change_table(table, change);
  } catch (...) {
    has_failed_ = has_deferred_work_ = true;
    throw;
  }
  is_running_post_ = true;
}

void ExecutorSession::change_table_or_wait(plan::TableId table, TableChange change) {
  if (!is_inside_input() || record_advance_) return change_table(table, change);
  refuse_if_ended();
  run_between_inputs([table, change = std::move(change)](ExecutorSession& session) {
    session.executor_.change_table(table, change);
  });
}

Slot ExecutorSession::find_in_table(plan::TableId table, const std::byte* key_row) {
  return executor_.find_in_table(table, key_row);
}

Subscription ExecutorSession::subscribe(plan::StreamId stream, std::unique_ptr<Subscriber> subscriber) {
  Subscriber* added = subscriber.get();
  added->attach_to(*this, stream);
  subscribers_[added] = std::move(subscriber);
  const auto attach = [added](ExecutorSession& session) {
    session.executor_.graph().stream(added->stream_).subscribe(*added);
  };
  // Attach at once inside a posted function: its commits are not deferred, and the subscriber must see them.
  if (is_running_post_) {
    attach(*this);
  } else {
    run_between_inputs(attach);
  }
  return Subscription(std::make_unique<SessionTie>(weak_from_this(), *added));
}

void ExecutorSession::unsubscribe(Subscriber& subscriber) {
  subscriber.has_ended_ = true;
  run_between_inputs([&subscriber](ExecutorSession& session) {
    session.executor_.graph().stream(subscriber.stream_).unsubscribe(subscriber);
    session.subscribers_.extract(&subscriber);
  });
}

void ExecutorSession::report_null(Subscriber& subscriber, const Place& place, const std::byte* row) {
  executor_.fail_subscriber(subscriber.stream_,
                            null_member_message(std::get<StructShape>(subscriber.target()), place), row);
}

void ExecutorSession::keep_exception() {
  if (exception_handler_) return exception_handler_(std::current_exception());
  if (!callback_exception_) callback_exception_ = std::current_exception();
  has_deferred_work_ = true;
}

void ExecutorSession::run_between_inputs(Action action) {
  if (phase_ != Phase::Running) return run([&] { action(*this); });
  waiting_actions_.push_back(std::move(action));
  has_deferred_work_ = true;
}

void ExecutorSession::run_deferred_work() {
  try {
    while (!waiting_actions_.empty()) {
      running_actions_.swap(waiting_actions_);
      for (const Action& action : running_actions_) action(*this);
      running_actions_.clear();
    }
  } catch (...) {
    record_failure();
    throw;
  }
  has_deferred_work_ = is_finished_ || has_failed_;
  phase_ = has_deferred_work_ ? Phase::Ended : Phase::Idle;
  if (callback_exception_) std::rethrow_exception(std::exchange(callback_exception_, nullptr));
}

void ExecutorSession::refuse_if_ended() const {
  if (has_failed_) throw Error("the project takes no more input, as it failed in the middle of one");
  if (is_finished_)
    throw Error(
        fmt::format("the project takes no more input after {}finish()", is_in_runtime() ? "stop() or " : ""));
}

void ExecutorSession::record_failure() {
  has_failed_ = has_deferred_work_ = true;
  phase_ = Phase::Ended;
  waiting_actions_.clear();
  running_actions_.clear();
  callback_exception_ = nullptr;
}

void Subscriber::report_null(const Place& place, const std::byte* row) {
  session_->report_null(*this, place, row);
}

void Subscriber::keep_exception() { session_->keep_exception(); }

}  // namespace weir::detail
