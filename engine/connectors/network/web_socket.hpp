#pragma once

#include "connectors/network/http.hpp"

namespace weir::net {

constexpr std::size_t kLargestMessage = std::size_t{64} << 20U;

/// Whole messages over a socket. While a read is under way it answers pings, and sends some to a quiet peer.
class WebSocket final : public ByteStream {
 public:
  /// With a protocol, messages are binary, and otherwise text.
  WebSocket(std::shared_ptr<Socket> socket, std::string protocol);
  ~WebSocket() override;

  /// Over a socket that is connected. Throws an HttpError with the answer's body if the server declines.
  Task<> handshake(std::string host, std::string target, Headers headers);
  /// Answers the request that was just read.
  Task<> accept(const HttpReader& request);
  void limit_messages(std::size_t bytes);

  /// Throws an Error with the reason if the other side closes with one.
  Task<std::optional<std::string_view>> read() override;
  Task<> write(std::string_view message) override;
  Task<> end() override { return close(""); }
  /// With a reason, if something is wrong. A long one is cut.
  Task<> close(std::string reason);

 private:
  struct Stream;

  std::unique_ptr<Stream> stream_;
  std::string protocol_;
};

}  // namespace weir::net
