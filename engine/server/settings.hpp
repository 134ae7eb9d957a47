// The settings in a config's [server] section.
#pragma once

#include <chrono>

#include "connectors/network/address.hpp"
#include "connectors/network/tls.hpp"
#include "runtime/config/config.hpp"

namespace weir::server {

struct ServerSettings {
  /// Reads and checks the settings, without opening a socket. Throws a diagnostic if one is invalid.
  static ServerSettings from(const Config& config);

  net::Address listen{"127.0.0.1", std::string(net::kDaemonPort)};
  Location listen_at;
  /// `token` allows every request, and `read_token` only reading. Each is empty if it is not set.
  std::string token;
  std::string read_token;
  /// The names by which clients may address the daemon in the Host header, in lower case.
  std::vector<std::string> hosts;
  net::Tls tls;

  std::size_t max_body = std::size_t{1} << 30U;
  std::size_t max_backlog = std::size_t{32} << 20U;
  std::size_t max_query_memory = std::size_t{256} << 20U;
  std::size_t max_connections = 4096;
  std::size_t max_queries = 64;
  std::chrono::nanoseconds request_timeout = std::chrono::seconds(30);
};

}  // namespace weir::server
