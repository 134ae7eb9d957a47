// Where a socket source or sink connects to, and how: TCP, a WebSocket, or another daemon.
#pragma once

#include "connectors/network/http.hpp"
#include "runtime/connector.hpp"

namespace weir::net {

struct Destination {
  // These read a connector's keys, and throw a diagnostic.
  static Destination of_tcp(const ConnectorRequest& request);
  static Destination of_web_socket(const ConnectorRequest& request);
  static Destination of_daemon(const ConnectorRequest& request, std::string_view protocol);

  /// Connects the socket. For a WebSocket, also does the handshake and sends `first_message`, if any.
  Task<std::shared_ptr<ByteStream>> connect(std::shared_ptr<Socket> socket, Headers headers) const;
  bool is_web_socket() const { return !target.empty(); }

  /// The name for logs and status, which contains no secret.
  std::string name;
  Address address;
  Tls tls = {};
  // The remaining fields are used only for a WebSocket.
  std::string target = {};
  std::string protocol = {};
  std::string token = {};
  std::optional<std::string> first_message = {};
};

/// Returns the member `error` of a daemon's JSON response, or else an excerpt of the body.
std::string error_in(std::string_view body);

}  // namespace weir::net
