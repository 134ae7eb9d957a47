#pragma once

#include "connectors/network/web_socket.hpp"
#include "server/http/exchange.hpp"
#include "server/query/row_set.hpp"
#include "server/subscribers/outbox.hpp"
#include "server/subscribers/row_encoder.hpp"

namespace weir::server {

/// An answer that is rows: the chunks of a body, or the messages of a WebSocket.
class RowResponse {
 public:
  /// Goes by what the request asks for. Throws an HttpError for a protocol that it does not know.
  RowResponse(Exchange& exchange, const ServerSettings& settings);

  Encoding encoding() const { return encoding_; }
  /// The most rows that it wants in a second, or 0 for all.
  std::uint64_t sample() const { return sample_; }
  /// For the routes that are not for other daemons.
  void refuse_binary() const;

  /// Sends the headers, and CSV's.
  Task<> start(const RowLayout& layout);
  Task<> write_message(std::string_view message) { return web_socket_->write(message); }
  /// The client has request_timeout for each part.
  Task<> write(const RowSet& rows);
  /// What a RowEncoder has made, with the same limit.
  Task<> write(std::string_view encoded);
  /// Until it ends, or the client leaves. Gives the reason for the end.
  Task<std::string> write_all(std::shared_ptr<Outbox> outbox);
  /// With a reason, if the rows are not all that there should be.
  Task<> end(std::string reason);

 private:
  Task<> write_text(std::string_view lines);

  Exchange& exchange_;
  const ServerSettings& settings_;
  Encoding encoding_;
  std::uint64_t sample_;
  std::shared_ptr<net::WebSocket> web_socket_;
};

}  // namespace weir::server
