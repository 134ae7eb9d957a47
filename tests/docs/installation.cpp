#include "docs/installation.hpp"

#include <doctest/doctest.h>

#include "docs/markdown.hpp"
#include "docs/transcript.hpp"

namespace weir::testing {
namespace {

std::string cmake_setting(const std::string& name) {
  for (const std::string& line : lines_of(text_of_file(build_folder() / "CMakeCache.txt"))) {
    if (line.starts_with(name + ":")) return line.substr(line.find('=') + 1);
  }
  return "";
}

}  // namespace

void install_into(const std::string& prefix) {
  const CommandResult install =
      run_in_shell("cmake --install . --prefix \"$PREFIX\"", build_folder(), {{"PREFIX", prefix}});
  REQUIRE_MESSAGE(install.status == 0, install.errors);
}

// A program that links sanitized libraries needs the same sanitizers.
Environment environment_to_build_against(const std::string& prefix) {
  const std::string sanitizers = cmake_setting("WEIR_SANITIZE");
  return {{"CMAKE_PREFIX_PATH", prefix},
          {"CXX", cmake_setting("CMAKE_CXX_COMPILER")},
          {"CXXFLAGS", "-Wall -Wextra -Werror" + (sanitizers.empty() ? "" : " -fsanitize=" + sanitizers)}};
}

}  // namespace weir::testing
