// Converts files from other character encodings to UTF-8.
#pragma once

#include <memory>
#include <string>

#include "base/io/file.hpp"

namespace weir {

/// Whether iconv has an encoding of that name.
bool is_known_encoding(const std::string& encoding);

/// Returns a reader that converts `file` to UTF-8. `file` must outlive it. At bytes that are invalid in the
/// encoding, it first returns the text before them, and then throws an Error that names `name`.
std::unique_ptr<ByteReader> decoding_reader(ByteReader& file, const std::string& encoding, std::string name);

}  // namespace weir
