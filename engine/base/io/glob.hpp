// Expands wildcards in file paths.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weir {

/// Whether `path` has `*`, `?` or `[` after its longest prefix that exists literally.
bool is_glob(const std::string& path);

/// The files that a glob matches, sorted bytewise by name. A path that is not a glob is returned as it is.
std::vector<std::string> paths_matching(const std::string& path);

/// The total size of the files. Missing files count as 0.
std::uint64_t total_size_of(const std::vector<std::string>& paths);

}  // namespace weir
