// Reads the [cluster] table of a config.
#pragma once

#include "connectors/nats/servers.hpp"
#include "runtime/config/config.hpp"

namespace weir::cluster {

struct ClusterSettings {
  /// Opens no socket. Throws a diagnostic.
  static ClusterSettings from(const Config& config);

  nats::Servers servers;
  /// The prefix of the cluster's subjects and streams.
  std::string name = "weir";
  /// What the status calls this daemon. Empty if it is not given.
  std::string daemon = {};
  std::int64_t replicas = 3;
  Nanos lease = 5 * kSecond;
  /// How long a publisher waits for a quorum.
  Nanos timeout = 15 * kSecond;
  Nanos checkpoint_interval = 30 * kSecond;
  std::size_t checkpoint_size = std::size_t{64} << 20U;
  /// How long input messages are retained (the key `keep_journal`). 0 keeps them all.
  Nanos keep = 0;
};

/// A partition that has only skipped other partitions' messages takes a checkpoint once in this many
/// checkpoint intervals.
constexpr std::int64_t kIntervalsIfIdle = 20;

/// Whether `name` can be used in a NATS subject and in the name of a stream.
bool is_plain_name(std::string_view name);

}  // namespace weir::cluster
