// Works out which state a project keeps when new code is deployed, and converts its tables' rows.
#pragma once

#include <memory>
#include <set>

#include "project/executor.hpp"

namespace weir {

struct StateMigration {
  /// `drops` names the tables, and the columns as `Table.column`, that may be lost. Throws a diagnostic if
  /// anything else would be lost, or if a table's rows do not fit the new code. `after` must have received no
  /// input.
  StateMigration(const Executor& before, const Executor& after, const std::vector<std::string>& drops);

  /// The state for `after` to restore. It borrows from `buffers`.
  SavedState state;
  std::vector<std::unique_ptr<const std::string>> buffers;
  /// The streams and tables that are written by a new or changed stateful statement, whose state starts
  /// empty.
  std::set<std::string> emptied;
  /// The tables that start empty, as they are new or keep none of their old rows.
  std::set<std::string> new_tables;
  /// `new_tables`, and the tables whose columns change.
  std::set<std::string> changed_tables;
  /// The entries of `drops` that name nothing that could be lost.
  std::set<std::string> unused_drops;
};

/// An entry of `drops` that allows any loss.
constexpr std::string_view kDropAnything = "*";

/// Whether the rows that wait under max_delay can keep waiting in `after`.
bool can_carry_waiting_rows(const Executor& before, const Executor& after);

}  // namespace weir
