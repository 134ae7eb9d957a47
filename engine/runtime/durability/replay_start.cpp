#include "runtime/durability/replay_start.hpp"

#include <algorithm>

#include "plan/passes/dataflow.hpp"
#include "plan/passes/history_needed.hpp"
#include "plan/passes/plan_diff.hpp"
#include "project/state_migration.hpp"

namespace weir {

namespace {

class StartFinder {
 public:
  StartFinder(const JournalHandle& journal_handle, const plan::Plan& plan,
              const std::vector<plan::NodeId>& wanted)
      : journal_handle_(journal_handle), plan_(plan), wanted_(wanted) {}

  Nanos needed_after(const journal::Marks& marks) {
    const auto code = marks.find(journal::kProjectMark);
    if (code == marks.end()) return kNoTime;
    if (std::exchange(code_, code->second.text) != code_) recorded_ = journal_handle_.compile(code_);
    const plan::Plan& old = *recorded_.plan;
    const TableDiff tables(old, plan_, {std::string(kDropAnything)});
    const plan::MatchedNodes same = plan::unchanged_nodes(old, plan_, tables.changed_tables);
    const std::vector<bool> has_history = nodes_with_history(plan_, [&](const std::string& path) {
      return journal::stream_rows_in(marks, path).all != 0 ||
             std::ranges::count(old.tables, path, &plan::Table::name) != 0;
    });
    std::vector<plan::NodeId> start_empty;
    for (plan::NodeId id = 0; id < plan_.nodes.size(); ++id) {
      const plan::Node& node = plan_.nodes[id];
      const bool is_lacking = node.is<plan::TableContents>()
                                  ? tables.new_tables.contains(plan_.tables[*node.table()].name)
                                  : !node.follows_table() && !same[id];
      if (node.keeps_state() && is_lacking && has_history[id]) start_empty.push_back(id);
    }
    const Nanos needed = plan::history_needed(plan_, start_empty, tables.kept_ids, wanted_);
    // The rows that wait under max_delay are lost if their input's columns change.
    return needed == kNoTime ? needed : shifted(needed, recorded_.settings.executor.max_delay);
  }

  ReplayStart start_at(journal::Checkpoint checkpoint) {
    const Nanos clock =
        checkpoint.state.empty()
            ? kNoTime
            : integer_at(StateReader(decode_state(checkpoint.state), kProjectOwner).rows("clock").front(), 0);
    const Nanos needed = needed_after(checkpoint.marks);
    return {std::move(checkpoint), clock, needed};
  }

 private:
  const JournalHandle& journal_handle_;
  const plan::Plan& plan_;
  const std::vector<plan::NodeId>& wanted_;
  /// The code that was compiled last, which most checkpoints share.
  std::string code_;
  CompiledProject recorded_;
};

}  // namespace

Nanos ReplayStart::exact_after() const {
  if (needed == kNoTime) return kNoTime;
  return needed == kEndOfTime || clock == kNoTime ? kEndOfTime : shifted(clock, needed);
}

ReplayStart find_replay_start(const JournalHandle& journal_handle, const plan::Plan& plan,
                              const std::vector<plan::NodeId>& wanted, Nanos time) {
  StartFinder finder(journal_handle, plan, wanted);
  const auto may_do = [&](const journal::Marks& marks) { return finder.needed_after(marks) != kEndOfTime; };
  for (std::uint64_t before = UINT64_MAX;;) {
    std::optional<journal::Checkpoint> checkpoint =
        journal_handle.folder.newest_checkpoint(may_do, journal_handle.log, before);
    if (!checkpoint) return finder.start_at(journal_handle.folder.oldest_checkpoint(journal_handle.log));
    before = checkpoint->segment;
    if (ReplayStart start = finder.start_at(std::move(*checkpoint));
        start.is_exact_at(time) && start.clock <= time)
      return start;
  }
}

std::vector<bool> nodes_with_history(const plan::Plan& plan,
                                     const std::function<bool(const std::string&)>& has_had_rows) {
  std::vector<plan::InputId> inputs;
  for (plan::InputId id = 0; id < plan.inputs.size(); ++id) {
    const std::string& path = plan.streams[plan.inputs[id].stream].path;
    if (has_had_rows(path) || has_had_rows(path + ".REJECT")) inputs.push_back(id);
  }
  return plan::nodes_fed_by(plan, inputs);
}

}  // namespace weir
