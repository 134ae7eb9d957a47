#pragma once

#include <cstdint>
#include <string_view>

namespace weir {

/// How far a stream has come.
struct Position {
  /// Another one means that the rows are numbered afresh.
  std::uint64_t run = 0;
  std::uint64_t rows = 0;
};

/// What a channel says between its rows. A project sends each in a batch of its own.
struct Notice {
  enum class Kind : std::uint8_t {
    /// The rows go on from `position`. From a source, they are those of the file that `text` names.
    Start,
    /// The same, and none of them is a repeat.
    Restart,
    /// That was all of a file or a request. If `text` is the same next time, so is the file.
    Whole,
    /// The project has taken a checkpoint.
    Checkpoint,
    /// `text` is the binary form of the columns that the rows have from here on.
    Columns,
  };

  Kind kind;
  Position position = {};
  std::string_view text = {};
};

}  // namespace weir
