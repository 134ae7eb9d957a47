// Chooses the checkpoint from which new code must run a journal.
#pragma once

#include "runtime/durability/journal_handle.hpp"

namespace weir {

struct ReplayStart {
  journal::Checkpoint checkpoint;
  /// The project's clock at the checkpoint.
  Nanos clock = kNoTime;
  /// As plan::history_needed.
  Nanos needed = kNoTime;

  /// The time after which the wanted nodes are as in a backtest.
  Nanos exact_after() const;
  bool is_exact_at(Nanos time) const { return needed == kNoTime || exact_after() < time; }
};

/// Returns the newest start from which the `wanted` nodes of `plan` are exact at `time`, or else the oldest
/// that the journal has.
ReplayStart find_replay_start(const JournalHandle& journal_handle, const plan::Plan& plan,
                              const std::vector<plan::NodeId>& wanted, Nanos time);

/// Marks the nodes that rows may have reached so far. `has_had_rows` is asked about the path of each input
/// and table.
std::vector<bool> nodes_with_history(const plan::Plan& plan,
                                     const std::function<bool(const std::string&)>& has_had_rows);

}  // namespace weir
