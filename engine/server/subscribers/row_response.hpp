// A response that streams rows, as the chunks of an HTTP body or as WebSocket messages.
#pragma once

#include "connectors/network/web_socket.hpp"
#include "server/http/exchange.hpp"
#include "server/query/row_set.hpp"
#include "server/subscribers/outbox.hpp"
#include "server/subscribers/row_encoder.hpp"

namespace weir::server {

class RowResponse {
 public:
  /// Takes the encoding and the sampling rate from the request. Throws an HttpError if they are invalid, or
  /// for an unknown WebSocket protocol.
  RowResponse(Exchange& exchange, const ServerContext& context);

  const Encoding& encoding() const { return encoding_; }
  /// The maximum number of rows a second that the client wants, or 0 for every row.
  std::uint64_t sample() const { return sample_; }
  /// Throws an HttpError if the client asked for the protocol between daemons, which is only for binding to a
  /// stream.
  void refuse_binary() const;

  /// Sends the response headers and the format's header. For a WebSocket, it completes the handshake.
  Task<> start(const std::string& stream, const RowLayout& layout);
  Task<> write_message(std::string_view message) { return web_socket_->write(message); }
  /// Writes the rows in parts. The client has request_timeout to read each part.
  Task<> write(const RowSet& rows);
  /// Writes the output of a RowEncoder. The client has request_timeout to read it.
  Task<> write(std::string_view encoded);
  /// Writes the outbox's rows until it ends or the client disconnects. Returns the reason for the end.
  Task<std::string> write_all(std::shared_ptr<Outbox> outbox);
  /// Ends the response. A `reason` that is not empty tells the client that the rows are incomplete, and why.
  Task<> end(std::string reason);

 private:
  Task<> write_text(std::string_view lines);

  Exchange& exchange_;
  const ServerSettings& settings_;
  Encoding encoding_;
  std::uint64_t sample_;
  std::optional<RowEncoder> encoder_;
  std::shared_ptr<net::WebSocket> web_socket_;
};

}  // namespace weir::server
