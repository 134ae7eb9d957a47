// Decides when wall time advances a quiet partition's clock, under `idle` or the arrival clock.
#pragma once

#include "cluster/partition/partition.hpp"

namespace weir::cluster {

/// A tick is published to the partition's input log, so that a replay sees it too.
class ClockTicker {
 public:
  explicit ClockTicker(const ProjectSettings& settings) : settings_(settings) {}

  /// Returns the wall time at which the next tick is due, or kEndOfTime. Call it in every round of input.
  Nanos next_due(const Partition& partition, Nanos wall);
  /// Makes the tick that is due. No other is then due until the partition has run a message.
  InputHeader tick(const Partition& partition, Nanos wall);

 private:
  const ProjectSettings& settings_;
  std::optional<std::uint64_t> rows_taken_;
  std::optional<std::uint64_t> ticked_after_;
  /// The wall time and the partition's clock when rows last arrived.
  Nanos silent_since_ = 0;
  Nanos clock_before_silence_ = kNoTime;
};

}  // namespace weir::cluster
