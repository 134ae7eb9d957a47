// The code that a worker currently runs, with its state and journal, and the steps that replace that code.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "project/state_migration.hpp"
#include "runtime/durability/input_journal.hpp"
#include "runtime/durability/rebuild.hpp"

namespace weir {

/// New code that is about to be deployed, and the state that it takes over.
struct PendingVersion {
  CompiledProject project;
  std::vector<std::string> drops;
  std::shared_ptr<detail::ExecutorSession> session;
  /// It is empty once the old code has run on, which makes it stale.
  std::optional<StateMigration> migration;
  /// The nodes that lack state, split by whether the input so far would have given them any.
  std::vector<plan::NodeId> with_history = {};
  std::vector<plan::NodeId> without_history = {};
  /// If set, it supplies the state that is lacking.
  std::shared_ptr<Rebuild> rebuild = {};
  /// Whether state that the journal is too short to rebuild is carried over as it is.
  bool is_upgrade = false;
};

/// The streams and tables whose statements a change of code does not leave as they are.
struct StateChanges {
  static StateChanges of(const PendingVersion& next);
  /// For the log. It is empty if there are none.
  std::string text() const;

  std::set<std::string> rebuilt = {};
  std::set<std::string> emptied = {};
};

/// The journal, if any, that a project starts with.
struct Durability {
  std::unique_ptr<InputJournal> journal = {};
  /// The tables and columns that may be lost, if the code differs from the journal's.
  std::vector<std::string> drops = {};
  RebuildPolicy rebuild = RebuildPolicy::Exact;
};

/// Only one thread at a time may use an instance, except where a method says otherwise.
class ProjectInstance {
 public:
  /// Recovers the project, and connects to its shared tables' stores. Throws if it cannot. Code that differs
  /// from the journal's takes effect only with the first commit, so a start that fails later has deployed
  /// nothing.
  ProjectInstance(const CompiledProject& project, Durability durability, Log& log, HealthBoard& health,
                  std::function<void()> on_store_changes);

  const std::shared_ptr<detail::ExecutorSession>& session() const { return session_; }
  /// The current session, of which any thread may read what never changes.
  std::shared_ptr<const detail::ExecutorSession> session_snapshot() const;
  /// Counts the changes of code.
  std::uint64_t version() const { return version_; }
  Log& log() const { return log_; }
  /// Whether the project has run before, and has come back from its journal.
  bool is_recovered() const { return is_recovered_; }
  const Executor& executor() const { return session_->executor(); }
  const ProjectSettings& settings() const { return project_.settings; }
  /// Null without a journal.
  InputJournal* journal() const { return journal_.get(); }
  /// From now on, writes do not wait long for an unreachable store. Any thread may call this.
  void begin_shutdown() const;

  void move_clock(const journal::ClockEvent& event);
  void report(const journal::SinkErrorEvent& event);
  /// Runs the rows that wait under max_delay, and any that their callbacks push.
  void run_waiting_rows();
  void checkpoint() const { journal_->checkpoint(executor()); }

  /// The code that the journal had at this start, if it has been edited since. Otherwise null.
  const std::shared_ptr<const plan::Plan>& plan_before_edit() const { return plan_before_edit_; }

  // The steps of a deploy.
  /// Throws a diagnostic if state that is not in `drops` would be lost.
  PendingVersion pending_version(const CompiledProject& project, std::vector<std::string> drops) const;
  /// Whether `next` must get a Rebuild. Throws a diagnostic if the policy demands one, and there is no
  /// journal.
  bool needs_rebuild(const PendingVersion& next, RebuildPolicy policy) const;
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
  void migrate(PendingVersion& next) const;
  void deploy_edited_code(const CompiledProject& project, std::vector<std::string> drops,
                          RebuildPolicy policy);

  Log& log_;
  HealthBoard& health_;
  std::function<void()> on_store_changes_;
  std::unique_ptr<InputJournal> journal_;
  CompiledProject project_;
  bool is_recovered_ = false;
  std::uint64_t version_ = 0;
  std::shared_ptr<const plan::Plan> plan_before_edit_;
  mutable std::mutex session_mutex_;
  std::shared_ptr<detail::ExecutorSession> session_;
};

}  // namespace weir
