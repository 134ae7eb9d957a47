// Counts the rows at the end of a sink's file, to tell whether the journal can produce them all again.
#pragma once

#include "base/io/disk.hpp"
#include "base/io/file_compression.hpp"
#include "weir/format.hpp"

namespace weir {

/// How the records of a format can be counted without its decoder.
enum class RecordEnds : std::uint8_t { Unknown, LineBreaks, LineBreaksOutsideQuotes };

RecordEnds record_ends_of(const Format& format);

/// Counts the records from `offset` on, which must be the start of a record, of a gzip member or of a zstd
/// frame. A truncated last record counts. Empty lines do not, nor do the zeros or garbage that a power cut
/// has left.
std::uint64_t count_records(Disk& disk, const std::string& path, std::uint64_t offset, RecordEnds ends,
                            FileCompression compression);

}  // namespace weir
