// Ties each Idempotency-Key to its rows, for all the daemons of a cluster.
#pragma once

#include <string>

#include "cluster/project.hpp"
#include "connectors/nats/jet_stream.hpp"
#include "connectors/nats/retrier.hpp"

namespace weir::cluster {

/// A keyed request is sent on in blocks of rows. Before each, the daemon claims it with the digest of the
/// rows so far. The first claim that JetStream has stored for a block wins. It is for one thread.
class KeyClaims {
 public:
  KeyClaims(const Project& project, nats::Connection& connection, nats::Retrier& retrier)
      : project_(project), jet_stream_(connection), retrier_(retrier) {}

  /// Gives false if that block of the key has been claimed with another digest. Throws a Fault.
  bool claim(plan::InputId input, const std::string& key, std::uint64_t block, const std::string& digest);

 private:
  const Project& project_;
  nats::JetStream jet_stream_;
  nats::Retrier& retrier_;
  /// The number of the last claim that this daemon has stored.
  std::uint64_t latest_sequence_ = 0;
};

}  // namespace weir::cluster
