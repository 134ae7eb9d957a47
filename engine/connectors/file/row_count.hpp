// Counts the rows at the end of a sink's file, to tell whether the journal can give them all again.
#pragma once

#include "base/io/disk.hpp"
#include "connectors/common/file_choice.hpp"

namespace weir {

/// The records from `offset` on, where a record or a gzip member starts. A last one that is cut short counts.
/// Empty lines do not, nor does what a power cut has left in place of records.
std::uint64_t count_records(Disk& disk, const FileChoice& file, std::uint64_t offset);

}  // namespace weir
