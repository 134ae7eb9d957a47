#include "runtime/worker/worker.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "base/random_id.hpp"
#include "runtime/wall_clock.hpp"
#include "runtime/worker/worker_pause.hpp"

namespace weir {

Worker::Worker(const CompiledProject& project, Log& log, const void* runtime, Durability durability)
    : name_(project.plan->project),
      runtime_(runtime),
      instance_(project, std::move(durability), log,
                [has_changes = has_store_changes_, waker = waker_] {
                  *has_changes = true;
                  waker->wake();
                }),
      run_id_(instance_.journal() != nullptr ? instance_.journal()->run_id() : random_id()) {
  session()->set_time_check([this](Nanos time) { return clock_.rejection_reason(time); });
  publish_stats(RunState::Running);
}

void Worker::dispatch(Mailbox::Command command) {
  if (current == this) return session()->post(std::move(command));
  const std::scoped_lock lock(handover_);
  has_thread_ ? mailbox_.post(std::move(command)) : command();
}

// The command runs even if the commit fails, as another thread may be waiting for it.
void Worker::post(Mailbox::Command command) {
  dispatch([this, command = std::move(command)] {
    try {
      if (journal() != nullptr) flush();
    } catch (...) {
      end_after_failure(message_of(failure_));
    }
    command();
    if (failure_ && current == this && has_thread_) std::rethrow_exception(failure_);
  });
}

void Worker::add_input(InputChannel input) {
  dispatch([this, input = std::move(input)] { inputs_.add(input); });
}

void Worker::add_output(OutputChannel output) {
  post([this, output = std::move(output)] { outputs_.add(output); });
}

void Worker::request_end(EndReason end_reason) {
  requested_end_ = end_reason;
  waker_->wake();
}

void Worker::begin_shutdown() {
  is_shutting_down_ = true;
  instance_.begin_shutdown();
}

std::optional<StreamOffset> Worker::position_of(const std::string& stream) const {
  const std::optional<plan::StreamId> id = plan().find_stream(stream);
  return id ? std::optional(StreamOffset{run_id_, executor().graph().stream(*id).rows()}) : std::nullopt;
}

template <class Work>
void Worker::run_or_fail(const Work& work) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    work();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

void Worker::flush() {
  run_or_fail([this] {
    if (instance_.journal() != nullptr) instance_.journal()->commit();
    outputs_.send();
    inputs_.confirm();
  });
}

void Worker::run_waiting_rows() {
  run_or_fail([this] { instance_.run_waiting_rows(); });
}

void Worker::prepare(PendingVersion& next) {
  run_or_fail([&] { instance_.run_unmigratable_rows(next); });
  flush();
  instance_.prepare(next);
}

void Worker::adopt(PendingVersion next) {
  instance_.record(next);
  try {
    if (instance_.journal() != nullptr) instance_.journal()->commit_or_discard();
  } catch (const Error& error) {
    waker_->wake();
    throw ProjectBusy(fmt::format("the deploy is refused, as the journal cannot take it: {}", error.what()));
  }
  run_or_fail([&] {
    const std::set<std::string> changed_tables = next.migration.changed_tables;
    const std::shared_ptr<detail::ExecutorSession> replaced = instance_.adopt(std::move(next));
    outputs_.reattach(changed_tables);
    clock_ = LiveClock(instance_);
    inputs_.reopen();
  });
  publish_stats(RunState::Running);
  waker_->wake();
}

void Worker::request_stats() {
  wants_stats_ = true;
  waker_->wake();
}

ProjectStats Worker::stats() const {
  const std::scoped_lock lock(stats_mutex_);
  return stats_;
}

void Worker::record_connector_failure(std::string message) {
  const std::scoped_lock lock(stats_mutex_);
  connector_failures_.push_back(std::move(message));
}

std::vector<std::string> Worker::connector_failures() const {
  const std::scoped_lock lock(stats_mutex_);
  return connector_failures_;
}

void Worker::publish_stats(RunState state, std::string failure) {
  ProjectStats stats{executor().shared_plan(),
                     {},
                     {},
                     executor().faults(),
                     executor().late_rows_accepted(),
                     executor().now(),
                     executor().state_bytes() + key_bytes(),
                     inputs_.waiting_rows() + mailbox_.accepted() - mailbox_.done(),
                     inputs_.latency(),
                     checkpoints_,
                     state == RunState::Ended,
                     std::move(failure),
                     executor().recent_faults(),
                     executor().failures_by_node()};
  for (plan::StreamId id = 0; id < plan().streams.size(); ++id)
    stats.stream_rows.push_back(executor().graph().stream(id).rows());
  for (plan::TableId id = 0; id < plan().tables.size(); ++id)
    stats.table_rows.push_back(executor().table(id).size());
  const std::scoped_lock lock(stats_mutex_);
  stats_ = std::move(stats);
  wants_stats_ = false;
}

void Worker::expect_thread(Mode mode) {
  const std::scoped_lock lock(handover_);
  has_thread_ = true;
  mode_ = mode;
  mailbox_.advance_access(mode == Mode::Recorded ? Mailbox::Access::NoLonger : Mailbox::Access::Anyone);
}

void Worker::leave_thread() {
  const std::scoped_lock lock(handover_);
  has_thread_ = false;
  for (const Mailbox::Command& command : mailbox_.abandon()) command();
  if (current == this) current = nullptr;
}

std::shared_ptr<ChannelBase> Worker::full_output() const {
  if (auto full = outputs_.full()) return full;
  const auto full = std::ranges::find_if(push_channels_, &PushChannel::is_full);
  return full == push_channels_.end() ? nullptr : *full;
}

std::optional<Worker::Wait> Worker::work() {
  if (wants_stats_) publish_stats(RunState::Running);
  // Once every reader has failed, continuing would only delay the error report, perhaps for ever.
  if (!outputs_.drop_abandoned() && mode_ == Mode::Recorded) {
    end(EndReason::Interrupted);
    return std::nullopt;
  }
  if (auto full = full_output(); full && requested_end_ == EndReason::None) {
    if (instance_.journal() != nullptr) flush();
    mailbox_.run(nullptr);
    return Wait{std::move(full)};
  }
  if (!outputs_.is_behind()) return run_round();
  flush();
  mailbox_.run(nullptr);
  if (requested_end_ == EndReason::None) {
    outputs_.catch_up();
  } else {
    end(requested_end_);
  }
  return std::nullopt;
}

// With a journal, several rounds share one commit for as long as more input steps are waiting.
std::optional<Worker::Wait> Worker::run_round() {
  if (*has_store_changes_ && has_store_changes_->exchange(false))
    session()->run_input([](Executor& executor) { executor.poll_stores(); });
  std::optional<Wait> wait = take_inputs();
  if (has_ended_) return std::nullopt;
  const InputJournal* const journal = instance_.journal();
  const bool flushes = wait || journal == nullptr || journal->is_commit_due();
  if (flushes) flush();
  check_memory(settings(), executor(), key_bytes());
  if (!flushes) return std::nullopt;
  if (journal != nullptr && wall_time() >= journal->checkpoint_due()) checkpoint();
  if (journal != nullptr && wait) wait->until = std::min(wait->until, journal->checkpoint_due());
  is_live_.store(has_read_recorded_ && !outputs_.is_behind(), std::memory_order_release);
  done_.store(inputs_.done() + mailbox_.done() + outputs_.caught_up(), std::memory_order_release);
  return outputs_.is_behind() ? std::nullopt : wait;
}

void Worker::checkpoint() {
  const Nanos begun = wall_time();
  instance_.checkpoint();
  checkpoints_ = {checkpoints_.count + 1, wall_time() - begun};
  outputs_.announce_checkpoint();
}

// Commands run after the batches are received. A subscription that was made before a push to another project
// is then in force when that push's rows come.
std::optional<Worker::Wait> Worker::take_inputs() {
  const EndReason end_reason = requested_end_;
  if (end_reason != EndReason::None) mailbox_.advance_access(Mailbox::Access::NoLonger);
  inputs_.receive();
  if (has_read_recorded_) return take_live(end_reason);
  mailbox_.run(nullptr);
  const bool ends_with_files = mode_ == Mode::Recorded;
  const bool outlasts_failure = !ends_with_files && !(instance_.journal() != nullptr && is_shutting_down_);
  const auto [awaited, recorded_end] = inputs_.run_recorded(outlasts_failure);
  if (recorded_end == EndReason::None && end_reason == EndReason::None) {
    if (!awaited) return std::nullopt;
    if (mode_ != Mode::Paced) return Wait{awaited};
    std::optional<Wait> wait = take_live(end_reason);
    if (wait) wait->channel = awaited;
    return wait;
  }
  has_read_recorded_ = true;
  if (ends_with_files || recorded_end == EndReason::Interrupted) {
    end(end_reason == EndReason::None ? recorded_end : end_reason);
  } else {
    flush();
    outputs_.go_live();
  }
  return std::nullopt;
}

std::optional<Worker::Wait> Worker::take_live(EndReason end_reason) {
  if (clock_.is_arrival()) clock_.tick();
  const bool has_more_pushes = mailbox_.run(&ingress_);
  const bool had_batches = inputs_.run_live();
  const Nanos until = clock_.tick(outputs_.carries_clock());
  if (clock_.is_frozen() && instance_.journal() == nullptr) instance_.run_waiting_rows();
  if (end_reason != EndReason::None && mailbox_.done() == mailbox_.accepted()) end(end_reason);
  if (had_batches || has_more_pushes) return std::nullopt;
  return Wait{.until = until};
}

void Worker::end(EndReason end_reason) {
  if (InputJournal* const journal = instance_.journal()) {
    flush();
    if (journal->checkpoint_due() != kEndOfTime) checkpoint();
    journal->await_checkpoint();
  } else if (end_reason != EndReason::Complete) {
    instance_.run_waiting_rows();
  }
  end_reason == EndReason::Complete ? session()->finish() : session()->suspend();
  flush();
  disconnect({});
  outputs_.close(end_reason);
  has_ended_ = true;
}

void Worker::end_after_failure(std::string failure) {
  if (has_ended_) return;
  session()->record_failure();
  const bool has_journal = instance_.journal() != nullptr;
  if (!has_journal) inputs_.confirm();
  disconnect(std::move(failure));
  has_journal ? outputs_.abort() : outputs_.close(EndReason::Failed);
  has_ended_ = true;
}

void Worker::disconnect(std::string failure) {
  mailbox_.advance_access(Mailbox::Access::NoLonger);
  publish_stats(RunState::Ended, std::move(failure));
  inputs_.abandon();
}

}  // namespace weir
