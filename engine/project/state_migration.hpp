#pragma once

#include <memory>
#include <set>

#include "project/executor.hpp"

namespace weir {

/// What new code takes over from old.
struct StateMigration {
  /// `drops` names the tables, and the columns as `Table.column`, that may be lost. Throws a diagnostic if
  /// others would be, or a table's rows do not fit. `after` has had no input.
  StateMigration(const Executor& before, const Executor& after, const std::vector<std::string>& drops);

  /// The state for `after` to restore. It borrows from `buffers`.
  SavedState state;
  std::vector<std::unique_ptr<const std::string>> buffers;
  /// The streams and tables whose statements had state, or will have, and start empty.
  std::set<std::string> emptied;
  /// Those that have none of their old rows.
  std::set<std::string> new_tables;
  /// Those, and the ones whose columns change.
  std::set<std::string> changed_tables;
  /// Those of `drops` that name nothing that can be lost.
  std::set<std::string> idle_drops;
};

/// Among `drops`, it allows any loss.
constexpr std::string_view kDropAnything = "*";

/// Whether the rows that wait under max_delay can go on waiting.
bool can_carry_waiting_rows(const Executor& before, const Executor& after);

}  // namespace weir
