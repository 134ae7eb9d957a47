// The messages of a binding between daemons. docs/connecting/daemon-bindings.md describes them.
#pragma once

#include <optional>

#include "base/time/nanos.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir {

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

struct SentRow {
  const std::byte* bytes;
  Nanos time;
  Nanos claimed_time;
};

/// Every later message of the publisher has its clock, and any rows.
std::string start_of_rows_message(Nanos clock);
void append_sent_row(std::string& message, const RowLayout& layout, const SentRow& row);

/// Reads those messages. Throws an Error for one that is malformed.
class SentRows {
 public:
  explicit SentRows(const Schema& schema) : layout_(schema), row_(layout_.size()) {}

  const RowLayout& layout() const { return layout_; }

  /// Gives its clock. The message must last while its rows are read.
  Nanos start(std::string_view message);
  bool is_at_end() const { return in_.is_at_end(); }
  /// Valid until the next call.
  SentRow next();

 private:
  RowLayout layout_;
  BinaryReader in_{""};
  std::vector<std::byte> row_;
  Arena lists_;
};

/// A daemon that is published to answers each message with how many rows it has taken.
std::string ack_message(std::uint64_t rows);
std::uint64_t rows_in_ack(std::string_view message);

/// The first receipt, if both daemons keep a journal: how many of the stream's rows the subscriber has had,
/// if it has been bound to it before. The publisher answers with a receipt of the number that it goes on
/// after.
struct Resuming {
  std::optional<std::uint64_t> rows;

  std::string encoded() const;
  /// Nothing for a plain receipt.
  static std::optional<Resuming> decode(std::string_view message);
};

}  // namespace weir
