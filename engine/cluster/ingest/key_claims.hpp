// Ties each Idempotency-Key to its rows, for all the daemons of a cluster.
#pragma once

#include <functional>
#include <string>

#include "cluster/partitioned_project.hpp"
#include "connectors/nats/jet_stream.hpp"
#include "connectors/nats/retrier.hpp"

namespace weir::cluster {

/// What a request with a key has in one block of its rows.
struct KeyClaim {
  std::uint64_t rows;
  /// Whether the body ends with them.
  bool is_last;
  /// Of all the request's rows up to there.
  std::string digest;
};

/// A keyed request is sent on in blocks of rows, each of which is claimed first. The first claim that
/// JetStream has stored for a block wins, and so decides where it ends for every retry. It is for one thread.
class KeyClaims {
 public:
  KeyClaims(const PartitionedProject& project, nats::Connection& connection, nats::Retrier& retrier)
      : project_(project), jet_stream_(connection), retrier_(retrier) {}

  /// Gives the claim that has won that block, which may be the one that `propose` makes. Throws a Fault.
  KeyClaim claim(plan::InputId input, const std::string& key, std::uint64_t block,
                 const std::function<KeyClaim()>& propose);

 private:
  const PartitionedProject& project_;
  nats::JetStream jet_stream_;
  nats::Retrier& retrier_;
  /// The number of the last claim that this daemon has stored.
  std::uint64_t latest_sequence_ = 0;
};

}  // namespace weir::cluster
