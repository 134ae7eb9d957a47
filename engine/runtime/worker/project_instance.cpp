#include "runtime/worker/project_instance.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {

ProjectInstance::ProjectInstance(const CompiledProject& project, Durability durability, Log& log,
                                 std::function<void()> on_store_changes)
    : log_(log),
      on_store_changes_(std::move(on_store_changes)),
      journal_(std::move(durability.journal)),
      project_(project) {
  if (journal_) {
    auto [recorded, session] = journal_->recover(project, on_store_changes_);
    session_ = std::move(session);
    if (session_ && recorded.plan != project.plan) {
      project_ = std::move(recorded);
      deploy_edited_code(project, std::move(durability.drops));
      return;
    }
  }
  const bool is_new = session_ == nullptr;
  if (is_new) session_ = new_session(project);
  connect_stores(executor());
  if (!journal_ || !is_new) return;
  journal_->add_deploy(project, {}, executor());
  journal_->commit();
}

void ProjectInstance::deploy_edited_code(const CompiledProject& project, std::vector<std::string> drops) {
  const std::string& name = project.plan->project;
  log_.info(fmt::format("project '{}' has other code or settings than it last ran with", name));
  PendingVersion next = pending_version(project, std::move(drops));
  if (!next.migration.emptied.empty())
    log_.warning(fmt::format("project '{}': {}", name, emptied_text(next.migration.emptied)));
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
    link.connect(log_, on_store_changes_);
    on_store_changes_();
  });
}

void ProjectInstance::begin_shutdown() const {
  const std::scoped_lock lock(session_mutex_);
  executor().for_each_store_link([](StoreLink& link) { link.begin_shutdown(); });
}

void ProjectInstance::move_clock(const journal::ClockEvent& event) {
  if (journal_) {
    if (!moves_clock(executor(), event)) return;
    journal_->add(event);
  }
  session_->run_input([&](Executor& executor) { weir::move_clock(executor, event); });
}

void ProjectInstance::run_waiting_rows() {
  while (executor().has_waiting_rows()) move_clock({journal::ClockEvent::Kind::RunWaitingRows, 0});
}

PendingVersion ProjectInstance::pending_version(const CompiledProject& project,
                                                std::vector<std::string> drops) const {
  const std::shared_ptr<detail::ExecutorSession> session = new_session(project);
  StateMigration migration(executor(), session->executor(), drops);
  return {project, std::move(drops), session, std::move(migration)};
}

void ProjectInstance::run_unmigratable_rows(PendingVersion& next) {
  if (!executor().has_waiting_rows() || can_carry_waiting_rows(executor(), next.session->executor())) return;
  run_waiting_rows();
  next.migration.state.clear();
}

void ProjectInstance::prepare(PendingVersion& next) const {
  if (next.migration.state.empty())
    next.migration = StateMigration(executor(), next.session->executor(), next.drops);
  const std::vector<plan::Table>& tables = next.project.plan->tables;
  for (plan::TableId id = 0; id < tables.size(); ++id) {
    StoreLink* link = next.session->executor().table(id).link();
    if (link == nullptr) continue;
    const std::string& name = tables[id].name;
    link->resume(next.migration.new_tables.contains(name)
                     ? ""
                     : executor().table(executor().plan().table_at(name, {})).link()->position(),
                 WriterIdentity::New);
  }
  connect_stores(next.session->executor());
  next.session->run_input([&](Executor& executor) { executor.restore(next.migration.state); });
}

void ProjectInstance::record(const PendingVersion& next) const {
  if (!journal_) return;
  for (const std::string& table : next.migration.changed_tables) journal_->forget_files_of(table);
  journal_->add_deploy(next.project, next.drops, next.session->executor());
}

std::shared_ptr<detail::ExecutorSession> ProjectInstance::adopt(PendingVersion next) {
  project_ = std::move(next.project);
  const std::scoped_lock lock(session_mutex_);
  return std::exchange(session_, std::move(next.session));
}

std::string emptied_text(const std::set<std::string>& emptied) {
  return "these are new or changed, and start empty: " + joined({emptied.begin(), emptied.end()});
}

}  // namespace weir
