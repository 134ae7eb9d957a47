#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weir {

/// Whether it has `*`, `?` or `[`, beyond the part of it that exists as it is written.
bool is_glob(const std::string& path);

/// The files that a glob matches, in the order of their names' bytes. Any other path stands for itself.
std::vector<std::string> paths_matching(const std::string& path);

/// Of those that exist.
std::uint64_t total_size_of(const std::vector<std::string>& paths);

}  // namespace weir
