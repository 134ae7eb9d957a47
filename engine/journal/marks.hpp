// Marks: named offsets that a journal stores atomically with the input steps that they count.
#pragma once

#include <map>
#include <string>

#include "base/time/nanos.hpp"
#include "formats/binary/binary_codec.hpp"
#include "operators/core/stream_counts.hpp"

namespace weir::journal {

/// A record that a project keeps beside its state, most often how many rows of a source it has received.
struct Mark {
  /// Identifies one numbering of the rows. When it changes, the rows are numbered afresh.
  std::uint64_t run = 0;
  std::uint64_t rows = 0;
  std::uint64_t rejected = 0;
  /// Checksums that recognize a request with an Idempotency-Key.
  std::uint64_t first_hash = 0;
  std::uint64_t hash = 0;
  /// The wall time after which the mark is forgotten, or 0 for never.
  Nanos expiry = 0;
  /// For a source, its offset.
  std::string text = {};

  /// Whether it says nothing, as a mark that has been forgotten does.
  bool is_blank() const { return run == 0 && rows == 0 && text.empty(); }
};

using Marks = std::map<std::string, Mark>;

/// The name of the mark whose `run` is the project's run id, and whose `text` is its encoded ProjectCode.
inline const std::string kProjectMark = "project";

/// The name of the mark whose `rows` is the wall time at which its frame was written.
inline const std::string kWallTimeMark = "wall_time";
/// The name of the mark of one of the counts of OperatorGraph::stream_rows. Such marks are stored only in
/// checkpoints.
inline std::string stream_mark(const std::string& path) { return "stream:" + path; }

/// How many rows a stream had emitted at the checkpoint with these marks.
StreamCounts stream_rows_in(const Marks& marks, const std::string& path);

void write_mark(BinaryWriter& out, const std::string& name, const Mark& mark);
/// Decodes marks into `marks`, replacing any with the same names.
void read_marks(std::string_view bytes, Marks& marks);
/// Returns the time in the kWallTimeMark among a frame's encoded marks, or kNoTime.
Nanos wall_time_in(std::string_view bytes);

}  // namespace weir::journal
