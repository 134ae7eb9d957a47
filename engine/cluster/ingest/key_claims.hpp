// Ties each Idempotency-Key to its rows, for all the daemons of a cluster.
#pragma once

#include <functional>
#include <string>

#include "base/health/retry.hpp"
#include "cluster/partitioned_project.hpp"
#include "connectors/nats/jet_stream.hpp"

namespace weir::cluster {

/// Describes one block of the rows of a request that has an Idempotency-Key.
struct KeyClaim {
  std::uint64_t rows;
  /// Whether the request's body ends with this block.
  bool is_last;
  /// The digest of all the request's rows up to the end of this block.
  std::string digest;
};

/// A keyed request is forwarded in blocks of rows, each of which is claimed first. The first claim that
/// JetStream has stored for a block wins, and so decides where the block ends for every retry. Not
/// thread-safe.
class KeyClaims {
 public:
  KeyClaims(const PartitionedProject& project, nats::Connection& connection, Retrier& retrier)
      : project_(project), jet_stream_(connection), retrier_(retrier) {}

  /// Returns the claim that has won the block, which may be the one that `propose` makes. Throws a NatsError.
  KeyClaim claim(plan::InputId input, const std::string& key, std::uint64_t block,
                 const std::function<KeyClaim()>& propose);

 private:
  const PartitionedProject& project_;
  nats::JetStream jet_stream_;
  Retrier& retrier_;
  /// The sequence number of the last claim that this daemon has stored.
  std::uint64_t latest_sequence_ = 0;
};

}  // namespace weir::cluster
