// Reads the config keys that name NATS servers and their credentials.
#pragma once

#include "runtime/config/settings.hpp"

namespace weir::nats {

/// The addresses and credentials of NATS servers. An empty string stands for a key that is absent.
struct Servers {
  /// Reads the servers' URLs and the connection keys. Throws a diagnostic for a bad one. Relative paths start
  /// from `folder`.
  static Servers from(const Setting& urls, const Settings& settings, const std::string& folder);
  /// Returns `others` plus all the keys that `from` reads in `settings`.
  static std::vector<std::string> with_connection_keys(std::vector<std::string> others);

  std::vector<std::string> urls;
  /// The name for logs and status, which contains no secret.
  std::string name = {};
  bool has_tls = false;
  /// Whether a token or a password goes without TLS, which is safe only because these servers are on
  /// loopback.
  bool must_stay_on_loopback = false;
  std::string user, password, token, credentials;
  std::string tls_ca, tls_cert, tls_key;
};

}  // namespace weir::nats
