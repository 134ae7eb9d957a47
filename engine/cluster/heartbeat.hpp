// The heartbeats that daemons exchange, which say who holds which partition. They are not stored.
#pragma once

#include <string>
#include <vector>

#include "operators/core/faults.hpp"

namespace weir::cluster {

/// The status of a partition, from the daemon that holds it.
struct PartitionReport {
  std::size_t project = 0;
  std::size_t partition = 0;
  /// The epoch of the daemon's claim (see CommitLog), or 0 until the partition is claimed.
  std::uint64_t epoch = 0;
  /// How many input messages wait for the partition, and how long the oldest has waited.
  std::uint64_t lag = 0;
  std::uint64_t lag_nanos = 0;
  /// Whether the partition has stopped for good. `fault` says why, or else what is delaying it, if anything.
  bool has_failed = false;
  std::string fault = {};

  Nanos clock = kNoTime;
  std::uint64_t rejected = 0;
  std::uint64_t failed = 0;
  std::uint64_t late = 0;
  std::uint64_t state_bytes = 0;
  /// The row count of each stream. For a table's stream, it is the table's current size.
  std::vector<std::uint64_t> rows = {};
  /// The latest bad rows. Only the owning daemon has them, as heartbeats leave them out.
  std::vector<RecentFault> recent_faults = {};
};

struct Heartbeat {
  enum class Phase { Joining, Member, Leaving, Gone };

  std::uint64_t id = 0;
  std::string name;
  /// The fingerprint of the daemon's partitioned projects, which must be the same throughout the cluster.
  std::uint64_t config = 0;
  Phase phase = Phase::Joining;
  /// True for a periodic heartbeat, and false for one that is sent early to announce a change.
  bool is_regular = false;
  std::vector<PartitionReport> reports = {};

  std::string encoded() const;
  /// Returns nothing for another version of the format, or for malformed bytes.
  static std::optional<Heartbeat> decode(std::string_view bytes);
};

}  // namespace weir::cluster
