#pragma once

#include <map>
#include <string>

#include "base/time/nanos.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir::journal {

/// Something that a project remembers beside its state, most often how far it has come in a series of rows.
struct Mark {
  /// Another one means that the rows are numbered afresh.
  std::uint64_t run = 0;
  std::uint64_t rows = 0;
  std::uint64_t rejected = 0;
  /// Of the first row, and of all so far, where rows have no numbers of their own.
  std::uint64_t first_hash = 0;
  std::uint64_t hash = 0;
  /// A wall time after which it is forgotten, or 0.
  Nanos expiry = 0;
  std::string text = {};
};

using Marks = std::map<std::string, Mark>;

/// Its `run` is the project's, and its text the code that runs.
inline const std::string kProjectMark = "project";
/// Only in a checkpoint.
inline std::string stream_mark(const std::string& path) { return "stream:" + path; }

/// How many rows a stream had had at the checkpoint with these marks.
std::uint64_t stream_rows_in(const Marks& marks, const std::string& path);

void write_mark(BinaryWriter& out, const std::string& name, const Mark& mark);
/// Replaces those of the same names.
void read_marks(std::string_view bytes, Marks& marks);

}  // namespace weir::journal
