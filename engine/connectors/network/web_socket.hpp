// WebSocket clients and servers. Only web_socket.cpp includes Beast's WebSocket code, which keeps the build
// short.
#pragma once

#include "connectors/network/http.hpp"

namespace weir::net {

constexpr std::size_t kMaxMessageBytes = std::size_t{64} << 20U;

/// Carries whole messages over a socket. While a read is pending it answers pings, and pings a quiet peer.
class WebSocket final : public ByteStream {
 public:
  /// With a protocol, messages are binary, and otherwise text.
  WebSocket(std::shared_ptr<Socket> socket, std::string protocol);
  ~WebSocket() override;

  /// Does the client's handshake over a connected socket. Throws an HttpError with the response's body if the
  /// server declines.
  Task<> handshake(std::string host, std::string target, Headers headers);
  /// Does the server's handshake, in response to the upgrade request that was just read.
  Task<> accept(const HttpReader& request);
  void limit_messages(std::size_t bytes);

  /// Throws an Error with the reason if the other side closes with one.
  Task<std::optional<std::string_view>> read() override;
  Task<> write(std::string_view message) override;
  Task<> end() override { return close(""); }
  /// Sends a close frame. `reason` is empty unless something is wrong, and is truncated if it is too long.
  Task<> close(std::string reason);

 private:
  struct Stream;

  std::unique_ptr<Stream> stream_;
  std::string protocol_;
};

}  // namespace weir::net
