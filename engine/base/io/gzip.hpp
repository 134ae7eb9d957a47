// Reads and writes gzip files, inflates messages, and computes CRC-32.
#pragma once

#include <memory>
#include <string>

#include "base/io/file.hpp"

namespace weir {

/// Returns a reader that decompresses all the members of a gzip file. If the file is truncated or corrupt, it
/// first returns the bytes before the fault, and then throws an Error that names `name`. Progress is in
/// compressed bytes.
std::unique_ptr<ByteReader> gzip_reader(std::unique_ptr<ByteReader> compressed, std::string name);

/// Returns a writer that compresses. It buffers some bytes until `close`.
std::unique_ptr<FileWriter> gzip_writer(std::unique_ptr<FileWriter> compressed);

/// `Deflate` is with zlib's header or without, as servers use that word for both.
enum class Compression { Gzip, Deflate };

/// Decompresses one whole message. Throws an Error if it is damaged, or would exceed `max_bytes`.
std::string inflated(std::string_view compressed, Compression compression, std::size_t max_bytes);

/// The checksum that gzip uses. To continue a checksum, pass that of the preceding bytes as `before`.
std::uint32_t crc32_of(std::string_view bytes, std::uint32_t before = 0);

}  // namespace weir
