// Finds the source tree and the build folder, for tests that read files from them.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace weir::testing {

std::filesystem::path source_folder();
std::filesystem::path build_folder();

/// The files with that extension, such as ".sql", at any depth of a folder of the source tree, in name order.
std::vector<std::filesystem::path> source_files(std::string_view folder, std::string_view extension);

}  // namespace weir::testing
