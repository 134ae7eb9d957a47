#include <algorithm>
#include <array>
#include <fstream>

#include "support/folders.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

/// Each folder of engine/ may use those before it.
constexpr auto kLayers = std::to_array<std::string_view>(
    {"base", "schema", "formats", "syntax", "functions", "kernel", "plan", "lower", "store", "operators",
     "project", "journal", "runtime", "api", "connectors", "cluster", "server", "console", "cli"});

std::string_view first_folder(std::string_view path) { return path.substr(0, path.find('/')); }

/// What a line includes, with its quotes or angle brackets; empty if nothing.
std::string included_by(std::string line) {
  std::erase_if(line, [](char character) { return character == ' ' || character == '\t'; });
  constexpr std::string_view kDirective = "#include";
  if (!line.starts_with(kDirective)) return "";
  line.erase(0, kDirective.size());
  return line.substr(0, line.find_first_of("\">", 1) + 1);
}

bool may_include(std::string_view file, std::string_view header) {
  const std::string_view path = header.substr(1, header.size() - 2);
  if (path.find("..") != std::string_view::npos) return false;
  if (first_folder(path) == "weir") return true;
  const bool is_bracketed = header.starts_with('<');
  // Only the standard library's headers have neither a folder nor an extension.
  if (first_folder(file) == "include")
    return is_bracketed && path.find_first_of("./") == std::string_view::npos;

  const auto* const own = std::ranges::find(kLayers, first_folder(file.substr(file.find('/') + 1)));
  const auto* const used = std::ranges::find(kLayers, first_folder(path));
  if (own == kLayers.end()) return false;
  return used == kLayers.end() ? is_bracketed : used <= own;
}

Lines forbidden_includes(std::string_view folder) {
  Lines forbidden;
  int includes = 0;
  for (const std::string_view extension : {".hpp", ".cpp"}) {
    for (const std::filesystem::path& path : source_files(folder, extension)) {
      const std::string file = path.lexically_relative(source_folder());
      std::ifstream text(path);
      for (std::string line; std::getline(text, line);) {
        const std::string header = included_by(line);
        if (header.empty()) continue;
        ++includes;
        if (!may_include(file, header)) forbidden.push_back(joined(Lines{file, header}, " includes "));
      }
    }
  }
  REQUIRE(includes > 0);
  return forbidden;
}

TEST_CASE("a folder of the engine includes only from those above it") {
  CHECK(forbidden_includes("engine") == Lines{});
}

TEST_CASE("the public headers include only the standard library and each other") {
  CHECK(forbidden_includes("include") == Lines{});
}

TEST_CASE("the check of includes sees each way to break the layers") {
  CHECK(included_by("  #  include \"cli/job.hpp\"  // <why>") == "\"cli/job.hpp\"");
  CHECK(may_include("engine/plan/plan.cpp", "\"base/log.hpp\""));
  CHECK_FALSE(may_include("engine/base/log.cpp", "\"plan/plan.hpp\""));
  CHECK_FALSE(may_include("engine/base/log.cpp", "<plan/plan.hpp>"));
  CHECK_FALSE(may_include("engine/base/log.cpp", "\"base/../plan/plan.hpp\""));
  CHECK_FALSE(may_include("engine/unlisted/new.cpp", "<vector>"));
  CHECK_FALSE(may_include("include/weir/weir.hpp", "\"base/log.hpp\""));
  CHECK_FALSE(may_include("include/weir/weir.hpp", "<fmt/core.h>"));
  CHECK_FALSE(may_include("include/weir/weir.hpp", "<unistd.h>"));
}

}  // namespace
}  // namespace weir::testing
