// The code that a worker currently runs, with its state and journal, and the steps that replace that code.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "project/state_migration.hpp"
#include "runtime/durability/input_journal.hpp"

namespace weir {

/// New code that is about to be deployed, and the state that it takes over.
struct PendingVersion {
  CompiledProject project;
  std::vector<std::string> drops;
  std::shared_ptr<detail::ExecutorSession> session;
  StateMigration migration;
};

/// The journal, if any, that a project starts with.
struct Durability {
  std::unique_ptr<InputJournal> journal = {};
  /// The tables and columns that may be lost, if the code differs from the journal's.
  std::vector<std::string> drops = {};
};

/// Only one thread at a time may use an instance, except where a method says otherwise.
class ProjectInstance {
 public:
  /// Recovers the project, and connects to its shared tables' stores. Throws if it cannot. Code that differs
  /// from the journal's takes effect only with the first commit, so a start that fails later has deployed
  /// nothing.
  ProjectInstance(const CompiledProject& project, Durability durability, Log& log,
                  std::function<void()> on_store_changes);

  const std::shared_ptr<detail::ExecutorSession>& session() const { return session_; }
  const Executor& executor() const { return session_->executor(); }
  const ProjectSettings& settings() const { return project_.settings; }
  /// Null without a journal.
  InputJournal* journal() const { return journal_.get(); }
  /// From now on, writes do not wait long for an unreachable store. Any thread may call this.
  void begin_shutdown() const;

  void move_clock(const journal::ClockEvent& event);
  /// Runs the rows that wait under max_delay, and any that their callbacks push.
  void run_waiting_rows();
  void checkpoint() const { journal_->checkpoint(executor()); }

  /// The code that the journal had at this start, if it has been edited since. Otherwise null.
  const std::shared_ptr<const plan::Plan>& plan_before_edit() const { return plan_before_edit_; }

  // The steps of a deploy.
  /// Throws a diagnostic if state that is not in `drops` would be lost.
  PendingVersion pending_version(const CompiledProject& project, std::vector<std::string> drops) const;
  /// Runs the rows that wait under max_delay, if `next` cannot take them over.
  void run_unmigratable_rows(PendingVersion& next);
  /// Connects `next` to its stores, and restores the migrated state into it.
  void prepare(PendingVersion& next) const;
  /// Adds the deploy to the journal, if there is one, for the next commit.
  void record(const PendingVersion& next) const;
  /// Switches to `next`, and returns the previous executor session.
  std::shared_ptr<detail::ExecutorSession> adopt(PendingVersion next);

 private:
  std::shared_ptr<detail::ExecutorSession> new_session(const CompiledProject& project) const;
  void connect_stores(const Executor& executor) const;
  void deploy_edited_code(const CompiledProject& project, std::vector<std::string> drops);

  Log& log_;
  std::function<void()> on_store_changes_;
  std::unique_ptr<InputJournal> journal_;
  CompiledProject project_;
  std::shared_ptr<const plan::Plan> plan_before_edit_;
  mutable std::mutex session_mutex_;
  std::shared_ptr<detail::ExecutorSession> session_;
};

/// The message that tells the user which streams and tables start empty.
std::string emptied_text(const std::set<std::string>& emptied);

}  // namespace weir
