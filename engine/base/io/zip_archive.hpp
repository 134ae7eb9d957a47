// Reads the one file in a zip archive. Folders, and the metadata that macOS adds, do not count as files.
#pragma once

#include <memory>
#include <string>

#include "weir/bytes.hpp"

namespace weir {

/// Throws an Error that names `name` if the archive is damaged, or does not hold exactly one file.
std::unique_ptr<ByteReader> zip_reader(const std::string& path, const std::string& name);

/// The name of the file that `zip_reader` would read. It is empty if that would throw.
std::string zip_member_name(const std::string& path);

}  // namespace weir
