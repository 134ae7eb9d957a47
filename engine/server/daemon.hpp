#pragma once

#include <span>

#include "runtime/supervisor.hpp"
#include "server/asset.hpp"

namespace weir::server {

/// A config's projects, live, behind one port.
class Daemon {
 public:
  /// Opens the port and then all that the config names, and starts. `data` is null without data_dir. Throws
  /// if it cannot.
  Daemon(Config config, const Topology& topology, Endpoints endpoints, Supervisor::Kind kind,
         DataFolder* data, std::span<const Asset> assets, FileSystem& files, Log& log);
  ~Daemon();

  /// `HOST:PORT`
  const std::string& address() const;
  /// Refuses new requests, cancels one-shot queries, lets other requests end, runs every row that was taken,
  /// and sends what came of it.
  RunResult stop();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Throws a diagnostic if [server] is wrong. Opens no socket.
void check_server(const Config& config);

}  // namespace weir::server
