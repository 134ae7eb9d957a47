// Works out which state a project keeps when new code is deployed, and converts its tables' rows.
#pragma once

#include <memory>
#include <set>

#include "plan/passes/plan_diff.hpp"
#include "project/executor.hpp"

namespace weir {

/// What new code does to a project's tables and ids.
struct TableDiff {
  /// `drops` names the tables, the columns as `Table.column`, and the streams whose ids may be lost. Throws a
  /// diagnostic if anything else would be lost.
  TableDiff(const plan::Plan& before, const plan::Plan& after, const std::vector<std::string>& drops);

  /// The tables that keep none of their old rows, or are new.
  std::set<std::string> new_tables;
  /// `new_tables`, and the tables whose columns change.
  std::set<std::string> changed_tables;
  /// The streams whose ids go on.
  std::set<std::string> kept_ids;
  /// The entries of `drops` that name nothing that could be lost.
  std::set<std::string> unused_drops;
};

/// The constructor carries over the tables, the ids and the unchanged statements, as every replay of the
/// deploy will. The other methods add to that, and the journal stores what they have added.
class StateMigration {
 public:
  /// Throws as TableDiff does, or if a table's rows do not fit the new code. `after` must have received no
  /// input.
  StateMigration(const Executor& before, const Executor& after, const std::vector<std::string>& drops,
                 plan::DiffRule rule = plan::DiffRule::Current);

  const TableDiff& tables() const { return tables_; }
  /// The state for `after` to restore.
  const SavedState& state() const { return state_; }
  /// The nodes of the new plan that have no state yet. Among them are the contents of its tables that are new
  /// and not shared.
  std::vector<plan::NodeId> missing() const;

  /// Keeps the state of the nodes that plan::equivalent_nodes matches, where its columns are the same.
  void keep_equivalent();
  /// Keeps all the state that has the same name and columns, whatever its code now computes.
  void keep_all_that_fits();
  /// Takes the missing state from another executor of the new plan, whose clock must not be behind.
  void take_missing_from(const Executor& rebuilt);

  /// What has been added, for `add` to repeat. It is empty if nothing has.
  std::string additions() const;
  void add(std::string additions);

 private:
  std::string_view keep(std::string bytes);
  void carry_tables();
  void carry_ids();
  /// Gives a missing node the tables of the owner `from` in `source`, if their columns are the same.
  void add_node(plan::NodeId node, const SavedState& source, const std::string& from);

  std::shared_ptr<const plan::Plan> before_;
  std::shared_ptr<const plan::Plan> after_;
  std::map<Rank, StateOwner> old_owners_;
  std::map<Rank, StateOwner> new_owners_;
  TableDiff tables_;
  /// The bytes that the states borrow.
  std::vector<std::unique_ptr<const std::string>> buffers_;
  SavedState saved_;
  SavedState state_;
  std::set<plan::NodeId> missing_;
  /// The names of the tables of state that count ids, and of those that have been added.
  std::set<std::string> id_counters_;
  std::set<std::string> added_;
};

/// An entry of `drops` that allows any loss.
constexpr std::string_view kDropAnything = "*";

/// Whether the rows that wait under max_delay can keep waiting in `after`.
bool can_carry_waiting_rows(const Executor& before, const Executor& after);

}  // namespace weir
