// Where a socket source or sink connects to, and how: TCP, a WebSocket, or another daemon.
#pragma once

#include "connectors/network/http.hpp"
#include "runtime/config/connector_request.hpp"

namespace weir::net {

struct Destination {
  // These read a connector's keys, and throw a diagnostic.
  static Destination of_tcp(const ConnectorRequest& request);
  static Destination of_web_socket(const ConnectorRequest& request);
  static Destination of_http(const ConnectorRequest& request, const Url& url);
  static Destination of_daemon(const ConnectorRequest& request, std::string_view protocol);

  /// Connects the socket. For a WebSocket, also does the handshake and sends the opening messages.
  Task<std::shared_ptr<ByteStream>> connect(std::shared_ptr<Socket> socket, Headers headers) const;
  bool is_web_socket() const { return !target.empty(); }
  /// Masks the secrets in what the peer has said, as a refusal often quotes the request.
  std::string masked(std::string text) const;

  /// The name for logs and status, which contains no secret.
  std::string name;
  Address address;
  Tls tls = {};
  // The remaining fields are used only for a WebSocket.
  std::string target = {};
  std::string protocol = {};
  std::string token = {};
  Headers own_headers = {};
  std::vector<std::string> opening_messages = {};
  /// The parts of those headers and messages that must not be logged, longest first.
  std::vector<std::string> secrets = {};
  /// Whether the messages after the opening ones are binary.
  bool is_binary = false;
  /// If set, it is called with the socket of each connection, of any kind.
  std::function<void(std::shared_ptr<Socket>)> on_connect = {};
  bool offers_deflate = false;
};

/// Returns the member `error` of a daemon's JSON response, or else an excerpt of the body.
std::string error_in(std::string_view body);

}  // namespace weir::net
