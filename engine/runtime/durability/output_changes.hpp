// Works out how new code would have altered a project's recent output, for a dry run of a deploy.
#pragma once

#include "runtime/durability/journal_handle.hpp"
#include "runtime/durability/replay_progress.hpp"

namespace weir {

struct OutputChange {
  /// The number of rows that are lost or, if that is more, gained.
  std::uint64_t rows = 0;
  /// The project's clock at the first of them. It is kNoTime if there is no clock, or no such row.
  Nanos first = kNoTime;
  /// Whether the comparison has stopped early, as so many rows differ.
  bool is_lower_bound = false;
};

struct OutputChanges {
  /// Only rows after this time are compared. It is kNoTime if all that the journal has are.
  Nanos since = kNoTime;
  std::map<std::string, OutputChange> by_stream = {};
};

/// Compares the rows of these streams of `next` with the recorded ones, over the day before `now`.
OutputChanges compare_recent_output(const JournalHandle& journal_handle, const CompiledProject& next,
                                    const std::set<std::string>& streams, Nanos now,
                                    const ReplayWatch& watch);

}  // namespace weir
