#include "runtime/worker/project_instance.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "runtime/config/recorded_config.hpp"
#include "runtime/durability/replay_start.hpp"
#include "runtime/durability/run_event.hpp"
#include "runtime/durability/source_offsets.hpp"

namespace weir {

ProjectInstance::ProjectInstance(const CompiledProject& project, Durability durability, Log& log,
                                 HealthBoard& health, std::function<void()> on_store_changes)
    : log_(log),
      health_(health),
      on_store_changes_(std::move(on_store_changes)),
      journal_(std::move(durability.journal)),
      project_(project) {
  if (journal_) {
    auto [recorded, session] = journal_->recover(project, health_, on_store_changes_);
    session_ = std::move(session);
    is_recovered_ = session_ != nullptr;
    if (session_ && recorded.plan != project.plan) {
      project_ = std::move(recorded);
      deploy_edited_code(project, std::move(durability.drops), durability.rebuild);
      return;
    }
  }
  const bool is_new = session_ == nullptr;
  if (is_new) session_ = new_session(project);
  connect_stores(executor());
  if (!journal_ || !is_new) return;
  journal_->add_deploy({project.code->encoded(), {}}, executor());
  journal_->commit();
}

void ProjectInstance::deploy_edited_code(const CompiledProject& project, std::vector<std::string> drops,
                                         RebuildPolicy policy) {
  const std::string& name = project.plan->project;
  log_.info(fmt::format("project '{}' has other code or settings than it last ran with", name));
  PendingVersion next = pending_version(project, std::move(drops));
  next.is_upgrade = differs_only_in_standard_modules(*project_.code, *project.code);

  if (next.is_upgrade && policy == RebuildPolicy::Exact) policy = RebuildPolicy::AcceptShortHistory;
  if (needs_rebuild(next, policy)) {
    next.rebuild = std::make_shared<Rebuild>(journal_->journal_handle(), project, next.migration->missing(),
                                             executor().now(), policy);
    next.rebuild->catch_up(logged_progress(name, log_));
  }
  if (const std::string changes = StateChanges::of(next).text(); !changes.empty())
    log_.warning(fmt::format("project '{}': {}", name, changes));
  run_unmigratable_rows(next);
  prepare(next);
  record(next);
  plan_before_edit_ = project_.plan;
  adopt(std::move(next));
}

std::shared_ptr<detail::ExecutorSession> ProjectInstance::new_session(const CompiledProject& project) const {
  return journal_ ? journal_->new_session(project)
                  : std::make_shared<detail::ExecutorSession>(project.plan, project.settings.executor, log_);
}

void ProjectInstance::connect_stores(const Executor& executor) const {
  executor.for_each_store_link([&](StoreLink& link) {
    link.connect(health_, on_store_changes_);
    on_store_changes_();
  });
}

std::shared_ptr<const detail::ExecutorSession> ProjectInstance::session_snapshot() const {
  const std::scoped_lock lock(session_mutex_);
  return session_;
}

void ProjectInstance::begin_shutdown() const {
  const std::scoped_lock lock(session_mutex_);
  executor().for_each_store_link([](StoreLink& link) { link.begin_shutdown(); });
}

void ProjectInstance::move_clock(const journal::ClockEvent& event) {
  if (journal_) {
    if (!moves_clock(executor(), event)) return;
    journal_->writer().events().add(event);
  }
  session_->run_input([&](Executor& executor) { run_event(executor, event); });
}

void ProjectInstance::report(const journal::SinkErrorEvent& event) {
  if (journal_) journal_->writer().events().add(event);
  session_->run_input([&](Executor& executor) { run_event(executor, event); });
}

void ProjectInstance::run_waiting_rows() {
  while (executor().has_waiting_rows()) move_clock({journal::ClockEvent::Kind::RunWaitingRows, 0});
}

PendingVersion ProjectInstance::pending_version(const CompiledProject& project,
                                                std::vector<std::string> drops) const {
  PendingVersion next{project, std::move(drops), new_session(project), {}};
  migrate(next);
  const std::map<std::string, std::uint64_t> counts = executor().graph().stream_rows();
  std::set<std::string_view> filled_tables;
  for (plan::TableId id = 0; id < executor().plan().tables.size(); ++id) {
    if (executor().table(id).size() != 0) filled_tables.insert(executor().plan().tables[id].name);
  }
  const std::vector<bool> has_history = nodes_with_history(*project.plan, [&](const std::string& path) {
    return (counts.contains(path) && counts.at(path) != 0) || counts.contains(warm_up_count_name(path)) ||
           filled_tables.contains(path);
  });
  for (const plan::NodeId id : next.migration->missing()) {
    // A query over a table counts the table's rows by itself, and a new table with no history needs no word.
    const plan::Node& node = project.plan->nodes[id];
    if (node.is<plan::TableGroups>() || (node.is<plan::TableContents>() && !has_history[id])) continue;
    (has_history[id] ? next.with_history : next.without_history).push_back(id);
  }
  return next;
}

void ProjectInstance::migrate(PendingVersion& next) const {
  next.migration.emplace(executor(), next.session->executor(), next.drops).keep_equivalent();
}

bool ProjectInstance::needs_rebuild(const PendingVersion& next, RebuildPolicy policy) const {
  if (next.with_history.empty() || policy == RebuildPolicy::Skip) return false;
  if (!journal_ && policy == RebuildPolicy::Exact)
    fail_short_history(*next.project.plan, next.with_history, "it has no journal");
  return journal_ != nullptr;
}

void ProjectInstance::run_unmigratable_rows(PendingVersion& next) {
  if (!executor().has_waiting_rows() || can_carry_waiting_rows(executor(), next.session->executor())) return;
  run_waiting_rows();
  next.migration.reset();
}

void ProjectInstance::prepare(PendingVersion& next) const {
  if (!next.migration) migrate(next);
  if (next.rebuild) {
    const Executor& rebuilt = next.rebuild->finish(executor());
    if (next.is_upgrade && next.rebuild->is_short()) next.migration->keep_all_that_fits();
    next.migration->take_missing_from(rebuilt);
  }
  const std::vector<plan::Table>& tables = next.project.plan->tables;
  for (plan::TableId id = 0; id < tables.size(); ++id) {
    StoreLink* link = next.session->executor().table(id).link();
    if (link == nullptr) continue;
    const std::string& name = tables[id].name;
    link->resume(next.migration->tables().new_tables.contains(name)
                     ? ""
                     : executor().table(executor().plan().table_at(name, {})).link()->position(),
                 WriterIdentity::New);
  }
  connect_stores(next.session->executor());
  next.session->run_input([&](Executor& executor) { executor.restore(next.migration->state()); });
}

void ProjectInstance::record(const PendingVersion& next) const {
  if (!journal_) return;
  for (const std::string& table : next.migration->tables().changed_tables)
    forget_offsets_of(table, journal_->writer());
  journal_->add_deploy({next.project.code->encoded(), next.drops, next.migration->additions()},
                       next.session->executor());
}

std::shared_ptr<detail::ExecutorSession> ProjectInstance::adopt(PendingVersion next) {
  project_ = std::move(next.project);
  ++version_;
  const std::scoped_lock lock(session_mutex_);
  return std::exchange(session_, std::move(next.session));
}

StateChanges StateChanges::of(const PendingVersion& next) {
  StateChanges changes{.emptied = targets_of(*next.project.plan, next.without_history)};
  (next.rebuild ? changes.rebuilt : changes.emptied).merge(targets_of(*next.project.plan, next.with_history));
  std::erase_if(changes.emptied, [&](const std::string& name) { return changes.rebuilt.contains(name); });
  return changes;
}

std::string StateChanges::text() const {
  std::vector<std::string> parts;
  if (!rebuilt.empty())
    parts.push_back("these are new or changed, and are rebuilt: " + joined({rebuilt.begin(), rebuilt.end()}));
  if (!emptied.empty())
    parts.push_back("these are new or changed, and start empty: " + joined({emptied.begin(), emptied.end()}));
  return joined(parts, "; ");
}

}  // namespace weir
