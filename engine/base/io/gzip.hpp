#pragma once

#include <memory>
#include <string>

#include "base/io/file.hpp"

namespace weir {

/// Unpacks all the members of a gzip file. If it is cut off or damaged, the bytes before the fault come
/// first, and then an Error that names `name`. Progress is in compressed bytes.
std::unique_ptr<FileReader> gzip_reader(std::unique_ptr<FileReader> compressed, std::string name);

/// Holds some bytes back until `close`.
std::unique_ptr<FileWriter> gzip_writer(std::unique_ptr<FileWriter> compressed);

/// The checksum that gzip uses. `before` is that of any bytes before these.
std::uint32_t crc32_of(std::string_view bytes, std::uint32_t before = 0);

}  // namespace weir
