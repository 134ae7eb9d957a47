#pragma once

#include <cstdint>
#include <string_view>

namespace weir {

/// How far a stream has come.
struct StreamOffset {
  /// Another one means that the rows are numbered afresh.
  std::uint64_t run = 0;
  std::uint64_t rows = 0;
};

/// The start of a file, by which it is known again.
struct FileFingerprint {
  static constexpr std::uint64_t kHeadSize = 4096;

  std::uint64_t size = 0;
  /// Checksums of its head, and of all of it.
  std::uint32_t head_check = 0;
  std::uint32_t check = 0;
};

/// What a channel says between its rows. A project sends each in a batch of its own.
struct ControlMessage {
  enum class Kind : std::uint8_t {
    /// The rows go on from `position`. From a source, they are all those of the file that `text` names, and
    /// that many are repeats.
    Start,
    /// The same, and none of them is a repeat.
    Restart,
    /// The next rows of the file are within `read`.
    Read,
    /// That was all of a file or a request. If `text` is the same next time, so is the file. `read` is the
    /// request's body.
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
