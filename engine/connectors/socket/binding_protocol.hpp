// Sends and receives the rows of a binding between daemons, over a WebSocket.
#pragma once

#include "connectors/socket/publisher.hpp"
#include "formats/binary/binding_messages.hpp"
#include "schema/binding_rules.hpp"
#include "schema/row_mapper.hpp"

namespace weir::net {

/// The WebSocket subprotocols, named for what the connecting side does. Each ends in its version.
constexpr std::string_view kSubscribeProtocol = "weir.subscribe.1";
constexpr std::string_view kPublishProtocol = "weir.publish.1";

/// In a request, this header is `RUN ROWS`, the subscriber's offset. In a response, it is the number of the
/// row before the first one sent.
constexpr std::string_view kAfterHeader = "Weir-After";

std::string rows_message(const RowLayout& layout, std::span<const Batch::Entry> rows, Nanos watermark);

/// The subscriber's end of one connection.
class RemoteRows {
 public:
  struct Subscriber {
    std::string uri;
    Schema schema;
    bool has_strict_bindings;
  };

  /// Works out the mapping and logs it. Throws an Error if the binding is refused.
  RemoteRows(const Hello& publisher, const Subscriber& subscriber, Log& log);

  /// Decodes a message from the remote publisher, and passes its contents to `publisher`. Throws an Error if
  /// the message is malformed.
  Task<> publish(std::string_view message, Publisher& publisher);
  std::uint64_t rows() const { return rows_; }

 private:
  SentRowReader sent_;
  RowMapper mapper_;
  std::uint64_t rows_ = 0;
};

}  // namespace weir::net
