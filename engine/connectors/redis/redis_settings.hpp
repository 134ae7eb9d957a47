// The keys of a store in Redis, read from a config or from the query of a URL.
#pragma once

#include <string>

#include "connectors/network/address.hpp"
#include "connectors/network/tls.hpp"
#include "runtime/config/settings.hpp"

namespace weir::net {

struct RedisSettings {
  /// Throws a diagnostic for a bad setting.
  static RedisSettings from(const Settings& given);

  /// The server's name for logs, which contains no password.
  std::string name;
  /// The path of a Unix socket. If it is empty, `address` is used.
  std::string socket_path;
  Address address;
  Tls tls;
  std::string user;
  std::string password;
  std::string database;

  std::string prefix = "weir";
  std::int64_t feed_length = 100'000;
  /// Whether the server may have settings that can lose acknowledged writes.
  bool accepts_loss = false;
};

}  // namespace weir::net
