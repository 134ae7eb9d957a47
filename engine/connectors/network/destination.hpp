#pragma once

#include "connectors/network/http.hpp"
#include "runtime/connector.hpp"

namespace weir::net {

/// Where a live connector connects to, and how.
struct Destination {
  // These read a connector's keys, and throw a diagnostic.
  static Destination of_tcp(const ConnectorRequest& request);
  static Destination of_web_socket(const ConnectorRequest& request);
  static Destination of_daemon(const ConnectorRequest& request, std::string_view protocol);

  /// Makes that socket's connection, and says any first message.
  Task<std::shared_ptr<ByteStream>> connect(std::shared_ptr<Socket> socket, Headers headers) const;
  bool is_web_socket() const { return !target.empty(); }

  /// It has no secret in it.
  std::string name;
  Address address;
  Tls tls = {};
  // For a WebSocket.
  std::string target = {};
  std::string protocol = {};
  std::string token = {};
  std::optional<std::string> first_message = {};
};

/// The message of a daemon's answer in JSON, or else some of the answer.
std::string error_in(std::string_view body);

}  // namespace weir::net
