// What a cluster stores in JetStream. docs/internals/cluster-format.md describes it.
#pragma once

#include "base/time/nanos.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir::cluster {

constexpr std::uint64_t kFormat = 1;
/// A message is closed once it is this large. With one more row, it still fits a server's usual 1 MiB.
constexpr std::size_t kUsualMessage = std::size_t{256} * 1024;
constexpr std::size_t kLargestInputRow = std::size_t{400} * 1024;
constexpr std::size_t kLargestOutputRow = std::size_t{700} * 1024;

/// The start of a message to a partition. Parts follow it.
struct InputHeader {
  /// Moves the clock, unless the partition has run another message since the one of that number.
  struct Tick {
    std::uint64_t after;
    Nanos time;
  };

  /// A wall time.
  Nanos sent_at;
  std::optional<Tick> tick = {};

  std::string encoded() const;
  /// Throws an Error for another format.
  static InputHeader read(BinaryReader& in);
};

/// A row's place among those that one sender has for one partition.
struct RowNumber {
  std::uint64_t serial = 0;
  /// Among the rows of that serial, from 0.
  std::uint64_t row = 0;

  auto operator<=>(const RowNumber&) const = default;
};

/// Rows of one series, which may come again. A partition drops those that it has had.
struct InputPart {
  std::string_view series;
  /// Whether the series is forgotten after a day of silence.
  bool expires = false;
  RowNumber first;
  /// As a journal has them.
  std::string_view events;

  void write(BinaryWriter& out) const;
  static InputPart read(BinaryReader& in);
};

/// The start of every record in a partition's commit log.
struct RecordHeader {
  /// The same throughout one log.
  std::uint64_t run;
  /// Drawn for each claim.
  std::uint64_t owner;

  std::string encoded() const;
  /// Throws an Error for another format.
  static RecordHeader read(BinaryReader& in);
};

/// What follows it in a record of outputs. A partition numbers the rows of all its streams together.
struct OutputRows {
  struct Row {
    std::size_t stream;
    Nanos time;
    Nanos claimed_time;
    const std::byte* bytes;
  };

  std::uint64_t before = 0;
  std::uint64_t count = 0;
  std::string bytes = {};

  void add(const Row& row, const RowLayout& layout);
  /// `layouts` are those of all the project's streams. The rows are in `arena`.
  std::vector<Row> rows(const std::vector<RowLayout>& layouts, Arena& arena) const;

  std::string encoded() const;
  /// Takes a whole record.
  static OutputRows decode(std::string_view record);
};

}  // namespace weir::cluster
