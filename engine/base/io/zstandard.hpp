// Reads and writes Zstandard files.
#pragma once

#include <memory>
#include <string>

#include "base/io/file.hpp"

namespace weir {

/// Returns a reader that decompresses all the frames of a file. If the file is truncated or corrupt, it first
/// returns the blocks before the fault, and then throws an Error that names `name`.
std::unique_ptr<ByteReader> zstd_reader(std::unique_ptr<ByteReader> compressed, std::string name);

/// Returns a writer that makes one frame, with a checksum. It buffers some bytes until `close`.
std::unique_ptr<FileWriter> zstd_writer(std::unique_ptr<FileWriter> compressed);

}  // namespace weir
