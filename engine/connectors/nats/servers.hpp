#pragma once

#include "runtime/config/settings.hpp"

namespace weir::nats {

/// Where NATS is, and how to be let in. An empty text stands for a key that is not given.
struct Servers {
  /// Throws a diagnostic. Files are found from `folder`.
  static Servers from(const Setting& urls, const Settings& settings, const std::string& folder);
  /// Those keys, and all that `from` reads in `settings`.
  static std::vector<std::string> keys_beside(std::vector<std::string> others);

  std::vector<std::string> urls;
  /// It has no secret in it.
  std::string name = {};
  bool has_tls = false;
  /// Whether a token or a password goes without TLS, which is safe only because these servers are on
  /// loopback.
  bool must_stay_on_loopback = false;
  std::string user, password, token, credentials;
  std::string tls_ca, tls_cert, tls_key;
};

enum class Wildcards { Allowed, Forbidden };

/// The key `subject`. Throws a diagnostic, which stands at `nats` if it is missing.
std::string subject_of(const Settings& settings, Wildcards wildcards);

}  // namespace weir::nats
