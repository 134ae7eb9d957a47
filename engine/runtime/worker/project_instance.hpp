#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "project/state_migration.hpp"
#include "runtime/durability/input_journal.hpp"

namespace weir {

/// New code, and what it takes over.
struct PendingVersion {
  CompiledProject project;
  std::vector<std::string> drops;
  std::shared_ptr<detail::ExecutorSession> host;
  StateMigration carried;
};

/// A project under a journal.
struct Durability {
  std::unique_ptr<InputJournal> journal = {};
  /// What may be lost, if the code is not what the journal has.
  std::vector<std::string> drops = {};
};

/// The code that a worker runs now, with its state and any journal.
class ProjectInstance {
 public:
  /// Recovers, and connects to its shared tables' stores. Throws if it cannot. Code that differs from the
  /// journal's is in force only after the first commit, so a start that fails later has deployed nothing.
  ProjectInstance(const CompiledProject& project, Durability durability, Log& log,
                  std::function<void()> on_store_news);

  const std::shared_ptr<detail::ExecutorSession>& host() const { return host_; }
  const Executor& executor() const { return host_->executor(); }
  const ProjectSettings& settings() const { return project_.settings; }
  /// Null without a journal.
  InputJournal* journal() const { return journal_.get(); }
  /// Any thread may say not to wait long for a store that is out of reach.
  void hurry() const;

  void move_clock(const journal::ClockEvent& event);
  /// Those that wait under max_delay, and any that their callbacks push.
  void run_waiting_rows();
  void checkpoint() const { journal_->checkpoint(executor()); }

  /// The code that the journal had at this start, if it has been edited since. Otherwise null.
  const std::shared_ptr<const plan::Plan>& plan_before_edit() const { return plan_before_edit_; }

  // The steps of a deploy.
  /// Throws a diagnostic if something would be lost.
  PendingVersion pending_version(const CompiledProject& project, std::vector<std::string> drops) const;
  /// Runs the waiting rows that it cannot take over.
  void clear_way_for(PendingVersion& next);
  void make_ready(PendingVersion& next) const;
  /// Adds it to any journal, for the next commit.
  void record(const PendingVersion& next) const;
  /// Gives the host that has run so far.
  std::shared_ptr<detail::ExecutorSession> adopt(PendingVersion next);

 private:
  std::shared_ptr<detail::ExecutorSession> new_host(const CompiledProject& project) const;
  void connect_stores(const Executor& executor) const;
  void follow_edit(const CompiledProject& project, std::vector<std::string> drops);

  Log& log_;
  std::function<void()> on_store_news_;
  std::unique_ptr<InputJournal> journal_;
  CompiledProject project_;
  std::shared_ptr<const plan::Plan> plan_before_edit_;
  mutable std::mutex host_mutex_;
  std::shared_ptr<detail::ExecutorSession> host_;
};

/// For people: what starts empty.
std::string emptied_text(const std::set<std::string>& emptied);

}  // namespace weir
