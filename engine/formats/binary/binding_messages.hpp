// The messages of a binding between daemons. docs/connecting/daemon-bindings.md describes them.
#pragma once

#include <optional>

#include "base/time/nanos.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir {

/// The publisher's first message.
struct Hello {
  std::string uri;
  /// Identifies the numbering of the stream's rows. It changes when the numbering restarts.
  std::uint64_t run = 0;
  /// How many rows the stream had before the first one that this connection sends.
  std::uint64_t rows_before = 0;
  Schema schema;

  std::string encoded() const;
  /// Throws an Error for a malformed message.
  static Hello decode(std::string_view message);
};

struct SentRow {
  const std::byte* bytes;
  Nanos time;
  Nanos claimed_time;
};

/// Every message after the Hello starts with the publisher's clock. Any rows are appended to it.
std::string start_of_rows_message(Nanos clock);
void append_sent_row(std::string& message, const RowLayout& layout, const SentRow& row);

/// Decodes the publisher's messages of rows. Throws an Error for one that is malformed.
class SentRowReader {
 public:
  explicit SentRowReader(const Schema& schema) : layout_(schema), row_(layout_.size()) {}

  const RowLayout& layout() const { return layout_; }

  /// Starts to read a message, and returns the publisher's clock. The message must stay alive while its rows
  /// are read.
  Nanos start(std::string_view message);
  bool is_at_end() const { return in_.is_at_end(); }
  /// The row is valid until the next call.
  SentRow next();

 private:
  RowLayout layout_;
  BinaryReader in_{""};
  std::vector<std::byte> row_;
  Arena lists_;
};

/// The subscribing daemon acknowledges each message with the number of rows that it has accepted.
std::string ack_message(std::uint64_t rows);
std::uint64_t rows_in_ack(std::string_view message);

/// The first acknowledgement, when both daemons keep a journal. The publisher answers it with a plain
/// acknowledgement, which has the number of the row that it resumes after.
struct ResumeAck {
  /// How many of the stream's rows the subscriber has already received. Empty for a new binding.
  std::optional<std::uint64_t> rows;

  std::string encoded() const;
  /// Returns nothing if the message is a plain acknowledgement.
  static std::optional<ResumeAck> decode(std::string_view message);
};

}  // namespace weir
