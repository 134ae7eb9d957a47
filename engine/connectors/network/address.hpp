// Parses network addresses and URLs.
#pragma once

#include <string>

#include "base/source_file.hpp"

namespace weir::net {

struct Address {
  /// A host name, or an IP address with no brackets.
  std::string host;
  std::string port;

  /// Takes `host:port` or `[::1]:port`. Throws a diagnostic.
  static Address parse(std::string_view text, const Location& where, std::string_view default_port = {});
  std::string text() const;
  bool is_loopback() const;
};

constexpr std::string_view kDaemonPort = "7400";

struct Url {
  /// In lower case.
  std::string scheme;
  std::string user;
  std::string password;
  Address address;
  /// The path, with percent escapes decoded.
  std::string path;
  /// The path and the query, as a request has them.
  std::string target;

  /// Throws a diagnostic that does not repeat the text, which may hold a password.
  static Url parse(std::string_view text, const Location& where);
};

/// Percent-encodes the path of a request, except for its slashes.
std::string percent_encoded(std::string_view path);

}  // namespace weir::net
