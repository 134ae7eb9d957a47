#include "base/io/glob.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <span>

#include <glob.h>

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWildcards = "*?[";

// The length of the longest prefix of `path` that exists. That prefix is literal, because a folder may well
// be called "ticks [old]".
std::size_t size_of_existing_part(const std::string& path) {
  std::error_code error;
  std::size_t size = path.size();
  while (size != 0 && size != std::string::npos && !fs::exists(path.substr(0, size), error))
    size = path.rfind('/', size - 1);
  return size == std::string::npos ? 0 : size;
}

}  // namespace

bool is_glob(const std::string& path) {
  return path.find_first_of(kWildcards) != std::string::npos &&
         path.find_first_of(kWildcards, size_of_existing_part(path)) != std::string::npos;
}

std::vector<std::string> paths_matching(const std::string& path) {
  if (!is_glob(path)) return {path};
  const std::size_t literal = size_of_existing_part(path);
  std::string pattern;
  for (const char c : path.substr(0, literal)) pattern += c == '/' ? std::string(1, c) : std::string{'\\', c};
  pattern += path.substr(literal);

  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  if (glob(pattern.c_str(), GLOB_MARK | GLOB_NOSORT, nullptr, &found) == GLOB_NOSPACE) throw std::bad_alloc();
  std::vector<std::string> paths;
  for (const std::string_view match : std::span(found.gl_pathv, found.gl_pathc)) {
    if (!match.ends_with('/')) paths.emplace_back(match);
  }
  std::ranges::sort(paths);
  return paths;
}

std::uint64_t total_size_of(const std::vector<std::string>& paths) {
  std::uint64_t total = 0;
  for (const std::string& path : paths) {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    if (!error) total += size;
  }
  return total;
}

}  // namespace weir
