// The messages of a binding between daemons. docs/daemon-bindings.md describes them.
#pragma once

#include "connectors/network/publisher.hpp"
#include "schema/binding_rules.hpp"
#include "schema/row_mapper.hpp"

namespace weir::net {

/// The names of WebSocket protocols, by what the side that connects does. Each ends in the version.
constexpr std::string_view kSubscribeProtocol = "weir.subscribe.1";
constexpr std::string_view kPublishProtocol = "weir.publish.1";

/// The publisher's first message.
struct Hello {
  std::string uri;
  /// Another one means that the rows are numbered afresh.
  std::uint64_t run = 0;
  std::uint64_t rows_before = 0;
  Schema schema;

  std::string encoded() const;
  /// Throws an Error.
  static Hello decode(std::string_view message);
};

/// Every later message of the publisher: its clock, and any rows.
std::string rows_message(const RowLayout& layout, std::span<const Batch::Entry> rows, Nanos clock);

/// A daemon that is published to answers each message with how many rows it has taken.
std::string receipt_message(std::uint64_t rows);
std::uint64_t rows_in_receipt(std::string_view message);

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

  /// Throws an Error if the message is malformed.
  Task<> publish(std::string_view message, Publisher& publisher);
  std::uint64_t rows() const { return rows_; }

 private:
  RowLayout sent_;
  RowMapper mapper_;
  std::vector<std::byte> row_;
  Arena lists_;
  std::uint64_t rows_ = 0;
};

}  // namespace weir::net
