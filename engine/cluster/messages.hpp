// What a cluster stores in JetStream. docs/internals/cluster-format.md describes it.
#pragma once

#include "base/time/nanos.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir::cluster {

constexpr std::uint64_t kFormat = 1;
/// No message is larger than the servers' default limit, and a cluster can do with a far smaller one.
constexpr std::size_t kMaxMessageBytes = std::size_t{1024} * 1024;
constexpr std::size_t kMinMessageBytes = std::size_t{16} * 1024;
/// A message is closed once it is this large. With one more row, it still fits in kMaxMessageBytes.
constexpr std::size_t kTargetMessageBytes = std::size_t{256} * 1024;
constexpr std::size_t kMaxInputRowBytes = std::size_t{400} * 1024;
constexpr std::size_t kMaxOutputRowBytes = std::size_t{700} * 1024;

/// Scales a size down for servers whose messages are smaller than kMaxMessageBytes.
constexpr std::size_t scaled(std::size_t size, std::size_t max_message_size) {
  return size * max_message_size / kMaxMessageBytes;
}

/// The start of a message to a partition. InputParts follow it.
struct InputHeader {
  /// Advances the clock to `time`, unless the partition has run another message since the message `after`.
  struct Tick {
    std::uint64_t after;
    Nanos time;
  };

  /// The sender's wall time.
  Nanos sent_at;
  std::optional<Tick> tick = {};

  std::string encoded() const;
  /// Throws an Error for another format.
  static InputHeader read(BinaryReader& in);
};

/// A row's place among the rows of one series that go to one partition.
struct RowNumber {
  /// A number that the sender chooses and that rises along the series, such as the sequence number of a
  /// source's message.
  std::uint64_t serial = 0;
  /// The row's index among the rows of that serial, from 0.
  std::uint64_t row = 0;

  auto operator<=>(const RowNumber&) const = default;
};

/// Consecutive rows of one series. A series is one sender's numbered rows: those of a daemon's clients, an
/// Idempotency-Key, a source or an upstream partition. A partition drops the rows that it has already
/// received, so a sender may always send them again.
struct InputPart {
  std::string_view series;
  /// Whether the series is forgotten after a day of silence.
  bool expires = false;
  RowNumber first;
  /// The rows and their source descriptors, or a sink's error, encoded as in a journal frame.
  std::string_view events;

  void write(BinaryWriter& out) const;
  static InputPart read(BinaryReader& in);
};

/// The start of every record in a partition's commit log.
struct RecordHeader {
  /// A random id of the log, which all its records share.
  std::uint64_t run;
  /// A random id of the writer, drawn anew for each claim.
  std::uint64_t owner;

  std::string encoded() const;
  /// Throws an Error for another format.
  static RecordHeader read(BinaryReader& in);
};

/// The body of a record of outputs, after its RecordHeader. A partition numbers the rows of all its streams
/// together.
struct OutputRows {
  struct Row {
    std::size_t stream;
    Nanos time;
    Nanos claimed_time;
    const std::byte* bytes;
  };

  /// How many rows the partition had emitted before the first row in `bytes`.
  std::uint64_t before = 0;
  std::uint64_t count = 0;
  std::string bytes = {};

  void add(const Row& row, const RowLayout& layout);
  /// `layouts` are those of all the project's streams. The rows are in `arena`.
  std::vector<Row> rows(const std::vector<RowLayout>& layouts, Arena& arena) const;
};

}  // namespace weir::cluster
