// The daemon behind `weir serve`: it runs a config's projects live, and serves them on one HTTP port.
#pragma once

#include <span>

#include "runtime/supervisor.hpp"
#include "server/asset.hpp"

namespace weir::server {

class Daemon {
 public:
  /// Opens the port, then everything that the config names, and starts the projects. Throws if any of that
  /// fails. `data` is null if the config has no data_dir.
  Daemon(Config config, const Topology& topology, Endpoints endpoints, Supervisor::Kind kind,
         DataFolder* data, std::span<const Asset> assets, FileSystem& files, Log& log);
  ~Daemon();

  /// The address on which the daemon listens, as `HOST:PORT`.
  const std::string& address() const;
  /// Shuts down gracefully: refuses new requests, cancels one-shot queries, lets other requests finish, runs
  /// every accepted row, and sends the resulting rows to subscribers.
  RunResult stop();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Throws a diagnostic if the config's [server] section is invalid. Opens no socket.
void check_server(const Config& config);

}  // namespace weir::server
