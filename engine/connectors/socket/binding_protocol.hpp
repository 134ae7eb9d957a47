// Sends and receives the rows of a binding between daemons, over a WebSocket.
#pragma once

#include <span>

#include "base/log.hpp"
#include "formats/binary/binding_messages.hpp"
#include "runtime/channel/batch.hpp"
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

  // These throw an Error if the message is malformed.
  /// Starts on a message, which must stay valid while it has rows. Returns the watermark that follows its
  /// rows.
  Nanos start(std::string_view message) { return sent_.start(message); }
  /// Adds the message's rows. Returns true if some are left, as the batch is full.
  bool add_to(Batch& batch);
  bool has_rows() const { return !sent_.is_at_end(); }
  std::uint64_t rows() const { return rows_; }

 private:
  SentRowReader sent_;
  RowMapper mapper_;
  std::uint64_t rows_ = 0;
};

}  // namespace weir::net
