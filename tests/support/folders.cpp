#include "support/folders.hpp"

#include <algorithm>

namespace weir::testing {

std::filesystem::path source_folder() { return WEIR_SOURCE_DIR; }
std::filesystem::path build_folder() { return WEIR_BUILD_DIR; }

std::vector<std::filesystem::path> source_files(std::string_view folder, std::string_view extension) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_folder() / folder)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace weir::testing
