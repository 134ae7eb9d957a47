#pragma once

#include <memory>
#include <string>

#include "base/io/file.hpp"

namespace weir {

/// Whether iconv has an encoding of that name.
bool is_known_encoding(const std::string& encoding);

/// Turns the bytes of `file`, which must outlive it, into UTF-8. At bytes that are not in the encoding, the
/// text before them comes first, and then an Error that names `name`.
std::unique_ptr<FileReader> decoding_reader(FileReader& file, const std::string& encoding, std::string name);

}  // namespace weir
