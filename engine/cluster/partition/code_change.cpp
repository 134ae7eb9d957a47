#include "cluster/partition/code_change.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/null_log.hpp"
#include "base/text.hpp"
#include "cluster/partition/input_log.hpp"
#include "cluster/partition/partition.hpp"
#include "formats/value/value_text.hpp"
#include "plan/passes/history_needed.hpp"
#include "plan/passes/plan_diff.hpp"
#include "project/computed_input.hpp"
#include "runtime/durability/rebuild.hpp"

namespace weir::cluster {

namespace {

// Paths differ from machine to machine, and line ends may.
std::multiset<std::string> texts_of(const journal::ProjectCode& code) {
  std::multiset<std::string> texts;
  for (auto [path, text] : code.files) {
    std::erase(text, '\r');
    texts.insert(std::move(text));
  }
  return texts;
}

/// For each input, the name and type of the column that its rows are hashed by, or nothing if every partition
/// gets them.
std::map<std::string, std::string> routing_of(const plan::Plan& plan, const plan::PartitionPlan& partitions) {
  std::map<std::string, std::string> routing;
  for (plan::InputId id = 0; id < plan.inputs.size(); ++id) {
    const plan::StreamId stream = plan.inputs[id].stream;
    const std::optional<std::size_t> column = partitions.key_columns[id];
    const Schema stored = plan.stored_schema_of(stream);
    routing[plan.streams[stream].path] =
        column ? stored[*column].name + " " + stored[*column].type.name() : "";
  }
  return routing;
}

}  // namespace

bool CodeChange::is_due(const PartitionedProject& project, const CommitLog::RecoveredState& found) {
  // A partition that has left no trace simply runs all its input under the new code.
  if (found.first_record == 0 && found.is_settled) return false;
  return found.code_hash != project.code_hash ||
         (found.is_settled && !found.code.empty() &&
          texts_of(journal::ProjectCode::decode(found.code)) != texts_of(*project.compiled.code));
}

CodeChange::CodeChange(const PartitionedProject& project, std::size_t partition,
                       const CommitLog::RecoveredState& found, nats::JetStream& jet_stream, Retrier& retrier,
                       Log& log)
    : project_(project),
      partition_(partition),
      jet_stream_(jet_stream),
      retrier_(retrier),
      log_(log),
      is_upgrade_(found.code_hash == project.code_hash) {
  if (found.code.empty() || !found.is_settled)
    fail_at(project.compiled.settings.partitioning->where,
            fmt::format("project '{}' has other code in the cluster than here, and partition {} {}",
                        project.name(), partition,
                        found.code.empty() ? "has not recorded that code" : "was not stopped in good order"),
            "start one daemon with the code that it had, stop it once it has caught up, and then start the "
            "new code");
  old_ = JournalHandle{{nullptr, project.log_stream(partition)},
                       project.name(),
                       project.registry,
                       project.compiled.settings.executor.stores,
                       log}
             .compile(found.code);
  check_partitioning();
  // The input stream does not record which code ran a row, so any later rebuild would give it the new time.
  if (const auto inputs = retimed_inputs(*old_.plan, project.plan()); !inputs.empty()) {
    fail_at(
        project.compiled.settings.partitioning->where,
        fmt::format("the new code would compute another TIME for the earlier rows of {}", *inputs.begin()),
        "keep its expression and parameters as they were, or give [cluster] another name to start anew");
  }
  is_short_ = !check_history(TableDiff(*old_.plan, project.plan(), project.drops));
}

void CodeChange::check_partitioning() const {
  const auto routing = routing_of(project_.plan(), project_.partition_plan());
  for (const auto& [input, key] :
       routing_of(*old_.plan, plan::plan_partitions(*old_.plan, *old_.settings.partitioning))) {
    if (routing.contains(input) && routing.at(input) != key)
      fail_at(project_.compiled.settings.partitioning->where,
              fmt::format("the new code would send the rows of {} to other partitions", input),
              "keep partition_by, the type of that column and broadcast as they were, or give [cluster] "
              "another name to start anew");
  }
}

// There is no older checkpoint to start from, so every statement starts empty where the stream begins.
bool CodeChange::check_history(const TableDiff& tables) const {
  if (project_.rebuild == RebuildPolicy::Skip ||
      retrier_([&] { return jet_stream_.state_of(project_.input_stream()); }).first <= 1)
    return true;
  const plan::Plan& plan = project_.plan();
  const plan::MatchedNodes same = plan::unchanged_nodes(*old_.plan, plan, tables.changed_tables);
  const plan::MatchedNodes equivalent = plan::equivalent_nodes(*old_.plan, plan, tables.changed_tables);
  std::vector<plan::NodeId> stateful;
  std::vector<plan::NodeId> wanted;
  for (plan::NodeId id = 0; id < plan.nodes.size(); ++id) {
    const plan::Node& node = plan.nodes[id];
    if (!node.keeps_state() || node.is<plan::TableGroups>()) continue;
    stateful.push_back(id);
    if (node.is<plan::TableContents>()
            ? std::ranges::count(old_.plan->tables, plan.tables[*node.table()].name, &plan::Table::name) == 0
            : !same[id] && !equivalent[id])
      wanted.push_back(id);
  }
  if (plan::history_needed(plan, stateful, {}, wanted) < project_.cluster.keep) return true;
  if (project_.rebuild == RebuildPolicy::Exact && !is_upgrade_)
    fail_short_history(
        plan, wanted,
        fmt::format("that takes more input than the stream {} still has", project_.input_stream()));
  return false;
}

void CodeChange::rebuild(StateMigration& migration, const Executor& before, std::uint64_t position,
                         const std::stop_token& stop) const {
  PartitionedProject timed_as_before = project_;
  timed_as_before.compiled.settings.executor.take_timing_of(old_.settings.executor);
  NullLog quiet;
  Partition rebuilt(timed_as_before, partition_, {}, UINT64_MAX, quiet);
  rebuilt.adopt_late_rule();
  InputLog input(project_, partition_, 0, jet_stream_, retrier_);
  input.skip_trimmed();
  const ReplayWatch watch = logged_progress(project_.name(), log_);
  while (input.position() < position) {
    if (stop.stop_requested()) throw Unavailable("it is released in the middle of a rebuild");
    const std::optional<nats::Stored> message = input.next(100 * kMillisecond);
    if (message && message->sequence <= position) rebuilt.run(*message);
    check_memory(project_.compiled.settings, rebuilt.executor(), 0);
    watch(static_cast<double>(std::min(input.position(), position)) / static_cast<double>(position));
  }
  if (rebuilt.executor().now() < before.now())
    rebuilt.executor().observe_time(shifted(before.now(), before.options().max_delay));
  if (is_upgrade_ && is_short_) migration.keep_all_that_fits();
  migration.take_missing_from(rebuilt.executor());
}

void CodeChange::migrate(const SavedState& saved, std::uint64_t position, Executor& executor,
                         const std::stop_token& stop) const {
  Executor before(old_.plan, old_.settings.executor, log_);
  before.restore(before.restorable(saved));
  if (before.has_waiting_rows() && !can_carry_waiting_rows(before, executor))
    throw Error(
        "rows wait under max_delay, so the new code must keep max_delay and the columns of the inputs");
  StateMigration migration(before, executor, project_.drops);
  migration.keep_equivalent();
  const std::set<std::string> changed = targets_of(project_.plan(), migration.missing());
  const bool rebuilds = !changed.empty() && project_.rebuild != RebuildPolicy::Skip;
  if (rebuilds) rebuild(migration, before, position, stop);
  executor.restore(migration.state());
  log_.info(fmt::format("partition {} of project '{}' has new code{}{}", partition_, project_.name(),
                        changed.empty() ? ""
                        : rebuilds      ? "; these are rebuilt: "
                                        : "; these start empty: ",
                        joined({changed.begin(), changed.end()})));
}

}  // namespace weir::cluster
