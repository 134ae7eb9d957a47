// Counts the rows at the end of a sink's file, to tell whether the journal can produce them all again.
#pragma once

#include "base/io/disk.hpp"
#include "connectors/common/file_choice.hpp"

namespace weir {

/// Counts the records from `offset` on, which must be the start of a record or of a gzip member. A truncated
/// last record counts. Empty lines do not, nor do the zeros or garbage that a power cut has left.
std::uint64_t count_records(Disk& disk, const FileChoice& file, std::uint64_t offset);

}  // namespace weir
