#include "runtime/worker/running_project.hpp"

#include <fmt/core.h>

#include "base/random_id.hpp"

namespace weir {

RunningProject::RunningProject(const CompiledProject& project, Durability durability, Log& log,
                               const Shared& shared)
    : shared_(shared),
      instance_(project, std::move(durability), log, shared.health,
                [has_changes = has_store_changes_, waker = shared.waker] {
                  *has_changes = true;
                  waker->wake();
                }),
      run_id_(instance_.journal() != nullptr ? instance_.journal()->run_id() : random_id()) {
  instance_.session()->check_ahead_with(MaxAheadCheck(instance_.settings().max_ahead));
  publish_stats();
}

std::optional<StreamOffset> RunningProject::position_of(const std::string& stream,
                                                        Numbering numbering) const {
  const std::optional<plan::StreamId> id = plan().find_stream(stream);
  return id ? std::optional(StreamOffset{run_id_, executor().graph().stream(*id).counts().in(numbering)})
            : std::nullopt;
}

void RunningProject::poll_stores() {
  if (*has_store_changes_ && has_store_changes_->exchange(false))
    instance_.session()->run_input([](Executor& executor) { executor.poll_stores(); });
}

void RunningProject::flush() {
  run_or_fail([this] {
    do {
      if (instance_.journal() != nullptr) instance_.journal()->commit();
      outputs_.send();
      inputs_.confirm();
    } while (deliver_ && deliver_());
  });
}

void RunningProject::checkpoint() {
  const Nanos begun = wall_time();
  instance_.checkpoint();
  checkpoints_ = {checkpoints_.count + 1, wall_time() - begun};
  outputs_.announce_checkpoint();
}

void RunningProject::prepare(PendingVersion& next) {
  run_or_fail([&] { instance_.run_unmigratable_rows(next); });
  flush();
  instance_.prepare(next);
}

void RunningProject::adopt(PendingVersion next) {
  instance_.record(next);
  try {
    if (instance_.journal() != nullptr) instance_.journal()->commit_or_discard();
  } catch (const Error& error) {
    shared_.waker->wake();
    throw ProjectBusy(fmt::format("the deploy is refused, as the journal cannot take it: {}", error.what()));
  }
  run_or_fail([&] {
    const std::set<std::string> changed_tables = next.migration->tables().changed_tables;
    const std::shared_ptr<detail::ExecutorSession> replaced = instance_.adopt(std::move(next));
    instance_.session()->check_ahead_with(MaxAheadCheck(instance_.settings().max_ahead));
    outputs_.reattach(changed_tables);
    clock_ = LiveClock(instance_);
    inputs_.reopen();
  });
  publish_stats();
  shared_.waker->wake();
}

ProjectStats RunningProject::stats() const {
  ProjectStats stats{
      .plan = executor().shared_plan(),
      .stream_rows = {},
      .table_rows = {},
      .faults = executor().faults(),
      .late_rows = executor().late_rows_accepted(),
      .clock = executor().now(),
      .state_bytes = executor().state_bytes() + key_bytes(),
      .waiting_rows = inputs_.waiting_rows() + shared_.mailbox.accepted() - shared_.mailbox.done(),
      .latency = inputs_.latency(),
      .checkpoints = checkpoints_,
      .failure = {},
      .recent_faults = executor().recent_faults(),
      .failures_by_node = executor().failures_by_node()};
  for (plan::StreamId id = 0; id < plan().streams.size(); ++id)
    stats.stream_rows.push_back(executor().graph().stream(id).rows());
  for (plan::TableId id = 0; id < plan().tables.size(); ++id)
    stats.table_rows.push_back(executor().table(id).size());
  return stats;
}

void RunningProject::publish_stats() {
  if (!has_ended()) shared_.status.set_stats(stats());
}

void RunningProject::end(EndReason end_reason) {
  if (InputJournal* const journal = instance_.journal()) {
    flush();
    if (journal->checkpoint_due() != kEndOfTime) checkpoint();
    journal->await_checkpoint();
  } else if (end_reason != EndReason::Complete) {
    instance_.run_waiting_rows();
  }
  end_reason == EndReason::Complete ? instance_.session()->finish() : instance_.session()->suspend();
  flush();
  disconnect({});
  outputs_.close(end_reason);
  shared_.status.phase = WorkerStatus::Phase::Ended;
}

void RunningProject::end_after_failure(std::string failure) {
  if (has_ended()) return;
  instance_.session()->record_failure();
  const bool has_journal = instance_.journal() != nullptr;
  if (!has_journal) inputs_.confirm();
  disconnect(std::move(failure));
  has_journal ? outputs_.abort() : outputs_.close(EndReason::Failed);
  shared_.status.phase = WorkerStatus::Phase::Ended;
  if (!has_journal && deliver_) deliver_();
}

void RunningProject::disconnect(std::string failure) {
  shared_.mailbox.advance_access(Mailbox::Access::NoLonger);
  ProjectStats last = stats();
  last.has_ended = true;
  last.failure = std::move(failure);
  shared_.status.set_stats(std::move(last));
  inputs_.abandon();
}

}  // namespace weir
