#pragma once

#include <string>

#include "base/file.hpp"

namespace weir {

/// What messages call a file.
inline std::string file_name(const std::string& path, FileSystem::Use use) {
  if (path != kStandardStream) return path;
  return use == FileSystem::Use::Read ? "<stdin>" : "<stdout>";
}

}  // namespace weir
