// Takes a partition from the code of its last checkpoint to the code that the daemons now have.
#pragma once

#include <stop_token>

#include "cluster/partition/commit_log.hpp"
#include "project/state_migration.hpp"

namespace weir::cluster {

/// The change comes between two input messages, at the checkpoint. Every daemon has the same code, so all of
/// them have been stopped in between.
class CodeChange {
 public:
  /// Whether the log's code is not the project's. An upgrade that changes only standard modules waits until
  /// the log is settled.
  static bool is_due(const PartitionedProject& project, const CommitLog::RecoveredState& found);

  /// Throws a diagnostic if the partition cannot take the new code.
  CodeChange(const PartitionedProject& project, std::size_t partition, const CommitLog::RecoveredState& found,
             nats::JetStream& jet_stream, Retrier& retrier, Log& log);

  /// As Partition::Migration. Changed statements are rebuilt from the input stream. Throws Unavailable once a
  /// stop is requested.
  void migrate(const SavedState& saved, std::uint64_t position, Executor& executor,
               const std::stop_token& stop) const;

 private:
  void check_partitioning() const;
  /// Returns whether the input stream reaches far enough back.
  bool check_history(const TableDiff& tables) const;
  void rebuild(StateMigration& migration, const Executor& before, std::uint64_t position,
               const std::stop_token& stop) const;

  const PartitionedProject& project_;
  std::size_t partition_;
  nats::JetStream& jet_stream_;
  Retrier& retrier_;
  Log& log_;
  bool is_upgrade_;
  CompiledProject old_;
  bool is_short_ = false;
};

}  // namespace weir::cluster
