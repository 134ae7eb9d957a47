// The control messages that a channel carries between its rows.
#pragma once

#include <cstdint>
#include <string_view>

namespace weir {

/// An offset in a stream, as a number of rows.
struct StreamOffset {
  /// Identifies one numbering of the rows. When it changes, the rows are numbered afresh.
  std::uint64_t run = 0;
  std::uint64_t rows = 0;
};

/// Identifies the first `size` bytes of a file, so that the file can be recognized after a restart.
struct FileFingerprint {
  static constexpr std::uint64_t kHeadSize = 4096;

  std::uint64_t size = 0;
  /// Checksums of the first kHeadSize bytes, and of all `size` bytes.
  std::uint32_t head_checksum = 0;
  std::uint32_t checksum = 0;
};

/// A project sends each control message in a batch of its own. A source may mix them with rows.
struct ControlMessage {
  enum class Kind : std::uint8_t {
    /// The rows continue from `position`. From a file source, all the rows of the file named `text` follow,
    /// and the first `position.rows` of them are duplicates.
    Start,
    /// Like Start, but no row that follows is a duplicate, even if `position` has gone back.
    Restart,
    /// The next rows of the file lie within the bytes that `read` identifies.
    Read,
    /// A file or a request has been sent in full. For a file, `text` is a stamp that stays the same while the
    /// file does. For a request, `read` identifies the body.
    Whole,
    /// The project has taken a checkpoint.
    Checkpoint,
    /// `text` is the binary form of the columns that the rows have from here on.
    Columns,
  };

  Kind kind;
  StreamOffset position = {};
  std::string_view text = {};
  FileFingerprint read = {};
};

}  // namespace weir
