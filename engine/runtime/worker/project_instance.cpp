#include "runtime/worker/project_instance.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {

ProjectInstance::ProjectInstance(const CompiledProject& project, Durability durability, Log& log,
                                 std::function<void()> on_store_changes)
    : log_(log),
      on_store_news_(std::move(on_store_changes)),
      journal_(std::move(durability.journal)),
      project_(project) {
  if (journal_) {
    auto [recorded, session] = journal_->recover(project, on_store_news_);
    host_ = std::move(session);
    if (host_ && recorded.plan != project.plan) {
      project_ = std::move(recorded);
      follow_edit(project, std::move(durability.drops));
      return;
    }
  }
  const bool is_new = host_ == nullptr;
  if (is_new) host_ = new_host(project);
  connect_stores(executor());
  if (!journal_ || !is_new) return;
  journal_->add_deploy(project, {}, executor());
  journal_->commit();
}

void ProjectInstance::follow_edit(const CompiledProject& project, std::vector<std::string> drops) {
  const std::string& name = project.plan->project;
  log_.info(fmt::format("project '{}' has other code or settings than it last ran with", name));
  PendingVersion next = pending_version(project, std::move(drops));
  if (!next.carried.emptied.empty())
    log_.warning(fmt::format("project '{}': {}", name, emptied_text(next.carried.emptied)));
  clear_way_for(next);
  make_ready(next);
  record(next);
  plan_before_edit_ = project_.plan;
  adopt(std::move(next));
}

std::shared_ptr<detail::ExecutorSession> ProjectInstance::new_host(const CompiledProject& project) const {
  return journal_ ? journal_->new_host(project)
                  : std::make_shared<detail::ExecutorSession>(project.plan, project.settings.executor, log_);
}

void ProjectInstance::connect_stores(const Executor& executor) const {
  executor.for_each_store_link([&](StoreLink& link) {
    link.connect(log_, on_store_news_);
    on_store_news_();
  });
}

void ProjectInstance::hurry() const {
  const std::scoped_lock lock(host_mutex_);
  executor().for_each_store_link([](StoreLink& link) { link.hurry(); });
}

void ProjectInstance::move_clock(const journal::ClockEvent& event) {
  if (journal_) {
    if (!moves_clock(executor(), event)) return;
    journal_->add(event);
  }
  host_->run_input([&](Executor& executor) { weir::move_clock(executor, event); });
}

void ProjectInstance::run_waiting_rows() {
  while (executor().has_waiting_rows()) move_clock({journal::ClockEvent::Kind::RunWaitingRows, 0});
}

PendingVersion ProjectInstance::pending_version(const CompiledProject& project,
                                                std::vector<std::string> drops) const {
  const std::shared_ptr<detail::ExecutorSession> session = new_host(project);
  StateMigration migration(executor(), session->executor(), drops);
  return {project, std::move(drops), session, std::move(migration)};
}

void ProjectInstance::clear_way_for(PendingVersion& next) {
  if (!executor().has_waiting_rows() || can_carry_waiting_rows(executor(), next.host->executor())) return;
  run_waiting_rows();
  next.carried.state.clear();
}

void ProjectInstance::make_ready(PendingVersion& next) const {
  if (next.carried.state.empty())
    next.carried = StateMigration(executor(), next.host->executor(), next.drops);
  const std::vector<plan::Table>& tables = next.project.plan->tables;
  for (plan::TableId id = 0; id < tables.size(); ++id) {
    StoreLink* link = next.host->executor().table(id).link();
    if (link == nullptr) continue;
    const std::string& name = tables[id].name;
    link->resume(next.carried.new_tables.contains(name)
                     ? ""
                     : executor().table(executor().plan().table_at(name, {})).link()->position(),
                 WriterIdentity::New);
  }
  connect_stores(next.host->executor());
  next.host->run_input([&](Executor& executor) { executor.restore(next.carried.state); });
}

void ProjectInstance::record(const PendingVersion& next) const {
  if (!journal_) return;
  for (const std::string& table : next.carried.changed_tables) journal_->forget_files_of(table);
  journal_->add_deploy(next.project, next.drops, next.host->executor());
}

std::shared_ptr<detail::ExecutorSession> ProjectInstance::adopt(PendingVersion next) {
  project_ = std::move(next.project);
  const std::scoped_lock lock(host_mutex_);
  return std::exchange(host_, std::move(next.host));
}

std::string emptied_text(const std::set<std::string>& emptied) {
  return "these are new or changed, and start empty: " + joined({emptied.begin(), emptied.end()});
}

}  // namespace weir
