// The name by which messages refer to a file.
#pragma once

#include <string>

#include "base/io/file.hpp"
#include "base/secrets.hpp"

namespace weir {

inline std::string file_name(const std::string& path, FileSystem::Use use) {
  // A URL that was given in place of a file may have credentials.
  if (const std::size_t scheme_end = path.find("://"); scheme_end != std::string::npos) {
    const std::size_t start = path.rfind('/', scheme_end) + 1;
    return path.substr(0, start) + masked_url(path.substr(start));
  }
  if (path != kStandardStream) return path;
  return use == FileSystem::Use::Read ? "<stdin>" : "<stdout>";
}

}  // namespace weir
