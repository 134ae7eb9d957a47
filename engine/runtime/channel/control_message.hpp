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

/// A project sends each control message in a batch of its own. A source may mix them with rows.
struct ControlMessage {
  enum class Kind : std::uint8_t {
    /// The rows continue from `position`, or for a source from the offset `text` of its `part`. Those that
    /// the project has had from there on are repeats.
    Start,
    /// Like Start, but exactly the first `repeats` rows are repeats, even if `position` has gone back.
    Restart,
    /// The source has reached the offset `text`.
    Offset,
    /// A request has been sent in full. `body_hash` identifies its body.
    Whole,
    /// The project has taken a checkpoint.
    Checkpoint,
    /// `text` is the binary form of the columns that the rows have from here on.
    Columns,
    /// The publisher's clock has entered a warm-up, or has left it at the entry's time. Only a binding within
    /// the runtime gets these two, among its rows.
    WarmUp,
    Live,
  };

  Kind kind;
  StreamOffset position = {};
  std::string_view text = {};
  std::string_view part = {};
  std::uint64_t repeats = 0;
  std::uint64_t body_hash = 0;
};

}  // namespace weir
