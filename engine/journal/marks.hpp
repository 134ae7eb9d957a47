// Marks: named offsets that a journal stores atomically with the input steps that they count.
#pragma once

#include <map>
#include <string>

#include "base/time/nanos.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir::journal {

/// A record that a project keeps beside its state, most often how many rows of a source it has received.
struct Mark {
  /// Identifies one numbering of the rows. When it changes, the rows are numbered afresh.
  std::uint64_t run = 0;
  std::uint64_t rows = 0;
  std::uint64_t rejected = 0;
  /// Checksums that recognize input whose rows have no numbers. Deduplicator::Kind says how they are used.
  std::uint64_t first_hash = 0;
  std::uint64_t hash = 0;
  /// The wall time after which the mark is forgotten, or 0 for never.
  Nanos expiry = 0;
  std::string text = {};
};

using Marks = std::map<std::string, Mark>;

/// The name of the mark whose `run` is the project's run id, and whose `text` is its encoded ProjectCode.
inline const std::string kProjectMark = "project";
/// The name of the mark that counts a stream's rows. Such marks are stored only in checkpoints.
inline std::string stream_mark(const std::string& path) { return "stream:" + path; }

/// How many rows a stream had emitted at the checkpoint with these marks.
std::uint64_t stream_rows_in(const Marks& marks, const std::string& path);

void write_mark(BinaryWriter& out, const std::string& name, const Mark& mark);
/// Decodes marks into `marks`, replacing any with the same names.
void read_marks(std::string_view bytes, Marks& marks);

}  // namespace weir::journal
