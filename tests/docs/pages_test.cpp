#include <algorithm>

#include <doctest/doctest.h>

#include "docs/markdown.hpp"
#include "docs/transcript.hpp"
#include "support/folders.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {
namespace {

namespace fs = std::filesystem;

fs::path readme() { return source_folder() / "README.md"; }
std::vector<fs::path> embedding_pages() {
  return {source_folder() / "docs/embedding.md", source_folder() / "docs/table-api.md"};
}

std::vector<fs::path> all_pages() {
  std::vector<fs::path> pages = source_files("docs", ".md");
  pages.push_back(readme());
  return pages;
}

std::string cmake_setting(const std::string& name) {
  for (const std::string& line : lines_of(text_of_file(build_folder() / "CMakeCache.txt"))) {
    if (line.starts_with(name + ":")) return line.substr(line.find('=') + 1);
  }
  return "";
}

// A program that links sanitized libraries needs the same sanitizers.
Environment environment_to_build_against(const std::string& prefix) {
  const std::string sanitizers = cmake_setting("WEIR_SANITIZE");
  return {{"CMAKE_PREFIX_PATH", prefix},
          {"CXX", cmake_setting("CMAKE_CXX_COMPILER")},
          {"CXXFLAGS", "-Wall -Wextra -Werror" + (sanitizers.empty() ? "" : " -fsanitize=" + sanitizers)}};
}

TEST_CASE("the examples of the README and the manual give what they show") {
  std::size_t commands_run = 0;
  for (const fs::path& page : all_pages()) {
    if (std::ranges::count(embedding_pages(), page) == 0) commands_run += check_page(page);
  }
  CHECK(commands_run > 0);
}

TEST_CASE("the installed package builds the embedding examples, and its program finds the standard modules") {
  const TemporaryFolder prefix;
  const CommandResult install =
      run_in_shell("cmake --install . --prefix \"$PREFIX\"", build_folder(), {{"PREFIX", prefix.path()}});
  REQUIRE_MESSAGE(install.status == 0, install.errors);

  for (const fs::path& page : embedding_pages())
    CHECK(check_page(page, environment_to_build_against(prefix.path())) > 0);

  const CommandResult check =
      run_in_shell("bin/weir check \"$WEIR_SOURCE/configs/demo.toml\"", prefix.path());
  CHECK_MESSAGE(check.status == 0, check.errors);
}

TEST_CASE("every link of a page leads to a file") {
  for (const fs::path& page : all_pages()) {
    for (const std::string& path : linked_paths(text_of_file(page)))
      CHECK_MESSAGE(fs::exists(page.parent_path() / path), page.string(), " links to ", path);
  }
}

TEST_CASE("the README links to every page of the manual") {
  const std::vector<std::string> links = linked_paths(text_of_file(readme()));
  for (const fs::path& page : source_files("docs", ".md")) {
    const std::string path = page.lexically_relative(source_folder());
    CHECK_MESSAGE(std::ranges::count(links, path) > 0, path);
  }
}

}  // namespace
}  // namespace weir::testing
