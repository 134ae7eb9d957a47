#pragma once

#include "cluster/partition/partition.hpp"

namespace weir::cluster {

/// Says when the wall clock is to move a partition's, under `idle` or the arrival clock. A tick goes through
/// the partition's log, so that a replay has it too.
class ClockTicker {
 public:
  explicit ClockTicker(const ProjectSettings& settings) : settings_(settings) {}

  /// After each round. Gives the wall time at which the next tick is due, or kEndOfTime.
  Nanos next_due(const Partition& partition, Nanos wall);
  /// Once that has come. No other is then due until the partition has run a message.
  InputHeader tick(const Partition& partition, Nanos wall);

 private:
  const ProjectSettings& settings_;
  std::optional<std::uint64_t> rows_taken_;
  std::optional<std::uint64_t> ticked_after_;
  /// The wall clock and the partition's as the silence began.
  Nanos silent_since_ = 0;
  Nanos clock_before_silence_ = kNoTime;
};

}  // namespace weir::cluster
