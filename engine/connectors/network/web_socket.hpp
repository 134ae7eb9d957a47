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
  void send_binary();
  /// Has the client's handshake offer the extension permessage-deflate. The limit is on a message's inflated
  /// size.
  void offer_deflate();
  /// Keeps the connection open until the next read, however long that takes. Otherwise a reader that is held
  /// back would take its own silence for the peer's.
  void suspend_idle_timeout();

  /// Throws an Error with the reason if the other side closes with one.
  Task<std::optional<std::string_view>> read() override;
  /// Whether the latest message was binary, and not text.
  bool has_read_binary() const;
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
