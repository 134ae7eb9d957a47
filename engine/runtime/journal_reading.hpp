// A deploy's use of a project's journal while that project runs on.
#pragma once

#include <stop_token>

#include "runtime/durability/output_changes.hpp"
#include "runtime/worker/worker.hpp"

namespace weir {

/// While it lives, the journal is not trimmed, and the worker's status shows the progress.
class JournalReading {
 public:
  /// The project must have a journal, and be paused during this call only.
  JournalReading(Worker& worker, RunningProject& project, std::stop_token stop, Log& warnings);
  JournalReading(const JournalReading&) = delete;
  JournalReading& operator=(const JournalReading&) = delete;
  ~JournalReading() { worker_.show_rebuilt_share(-1); }

  // These throw ProjectBusy once a stop is requested.
  /// Returns a rebuild of the nodes, which has nearly caught up.
  std::shared_ptr<Rebuild> rebuild(const CompiledProject& next, std::vector<plan::NodeId> nodes,
                                   RebuildPolicy policy) const;
  OutputChanges compare(const CompiledProject& next, const std::set<std::string>& streams) const;

 private:
  ReplayWatch watch() const;

  Worker& worker_;
  std::stop_token stop_;
  Log& log_;
  JournalHandle journal_handle_;
  /// The project's clock at the pause.
  Nanos now_;
  std::shared_ptr<journal::RetentionPin> pin_;
};

}  // namespace weir
