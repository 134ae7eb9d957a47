#pragma once

#include "connectors/nats/servers.hpp"
#include "runtime/config/config.hpp"

namespace weir::cluster {

/// A config's [cluster].
struct ClusterSettings {
  /// Opens no socket. Throws a diagnostic.
  static ClusterSettings from(const Config& config);

  nats::Servers servers;
  /// Its subjects and streams start with this.
  std::string name = "weir";
  /// What the status calls this daemon. Empty if it is not given.
  std::string daemon = {};
  std::int64_t replicas = 3;
  Nanos lease = 5 * kSecond;
  /// For which a publisher waits for a quorum.
  Nanos timeout = 15 * kSecond;
  Nanos checkpoint_interval = 30 * kSecond;
  std::size_t checkpoint_size = std::size_t{64} << 20U;
  /// Of the input. 0 keeps it all.
  Nanos keep = 0;
};

/// A partition that has only passed over the messages of others takes a checkpoint this much less often.
constexpr std::int64_t kIntervalsIfIdle = 20;

/// Whether it can stand in a subject and in the name of a stream.
bool is_plain_name(std::string_view name);

}  // namespace weir::cluster
