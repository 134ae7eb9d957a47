#include "runtime/worker/project_instance.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {

Stage::Stage(const CompiledProject& project, Durability durability, Log& log,
             std::function<void()> on_store_news)
    : log_(log),
      on_store_news_(std::move(on_store_news)),
      recorder_(std::move(durability.recorder)),
      project_(project) {
  if (recorder_) {
    auto [recorded, host] = recorder_->recover(project, on_store_news_);
    host_ = std::move(host);
    if (host_ && recorded.plan != project.plan) {
      project_ = std::move(recorded);
      follow_edit(project, std::move(durability.drops));
      return;
    }
  }
  const bool is_new = host_ == nullptr;
  if (is_new) host_ = new_host(project);
  connect_stores(machine());
  if (!recorder_ || !is_new) return;
  recorder_->add_deploy(project, {}, machine());
  recorder_->commit();
}

void Stage::follow_edit(const CompiledProject& project, std::vector<std::string> drops) {
  const std::string& name = project.plan->project;
  log_.info(fmt::format("project '{}' has other code or settings than it last ran with", name));
  Successor next = successor(project, std::move(drops));
  if (!next.carried.emptied.empty())
    log_.warning(fmt::format("project '{}': {}", name, emptied_text(next.carried.emptied)));
  clear_way_for(next);
  make_ready(next);
  record(next);
  plan_before_edit_ = project_.plan;
  adopt(std::move(next));
}

std::shared_ptr<detail::Host> Stage::new_host(const CompiledProject& project) const {
  return recorder_ ? recorder_->new_host(project)
                   : std::make_shared<detail::Host>(project.plan, project.settings.machine, log_);
}

void Stage::connect_stores(const Machine& machine) const {
  machine.for_each_store_link([&](StoreLink& link) {
    link.connect(log_, on_store_news_);
    on_store_news_();
  });
}

void Stage::hurry() const {
  const std::scoped_lock lock(host_mutex_);
  machine().for_each_store_link([](StoreLink& link) { link.hurry(); });
}

void Stage::move_clock(const journal::ClockEvent& event) {
  if (recorder_) {
    if (!moves_clock(machine(), event)) return;
    recorder_->add(event);
  }
  host_->run_input([&](Machine& machine) { weir::move_clock(machine, event); });
}

void Stage::run_waiting_rows() {
  while (machine().has_waiting_rows()) move_clock({journal::ClockEvent::Kind::RunWaitingRows, 0});
}

Successor Stage::successor(const CompiledProject& project, std::vector<std::string> drops) const {
  const std::shared_ptr<detail::Host> host = new_host(project);
  CarryOver carried(machine(), host->machine(), drops);
  return {project, std::move(drops), host, std::move(carried)};
}

void Stage::clear_way_for(Successor& next) {
  if (!machine().has_waiting_rows() || can_carry_waiting_rows(machine(), next.host->machine())) return;
  run_waiting_rows();
  next.carried.state.clear();
}

void Stage::make_ready(Successor& next) const {
  if (next.carried.state.empty()) next.carried = CarryOver(machine(), next.host->machine(), next.drops);
  const std::vector<plan::Table>& tables = next.project.plan->tables;
  for (plan::TableId id = 0; id < tables.size(); ++id) {
    StoreLink* link = next.host->machine().table(id).link();
    if (link == nullptr) continue;
    const std::string& name = tables[id].name;
    link->resume(next.carried.new_tables.contains(name)
                     ? ""
                     : machine().table(machine().plan().table_at(name, {})).link()->position(),
                 WriterIdentity::New);
  }
  connect_stores(next.host->machine());
  next.host->run_input([&](Machine& machine) { machine.restore(next.carried.state); });
}

void Stage::record(const Successor& next) const {
  if (!recorder_) return;
  for (const std::string& table : next.carried.changed_tables) recorder_->forget_files_of(table);
  recorder_->add_deploy(next.project, next.drops, next.host->machine());
}

std::shared_ptr<detail::Host> Stage::adopt(Successor next) {
  project_ = std::move(next.project);
  const std::scoped_lock lock(host_mutex_);
  return std::exchange(host_, std::move(next.host));
}

std::string emptied_text(const std::set<std::string>& emptied) {
  return "these are new or changed, and start empty: " + joined({emptied.begin(), emptied.end()});
}

}  // namespace weir
