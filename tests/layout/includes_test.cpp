#include <algorithm>
#include <array>
#include <fstream>

#include "support/folders.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

/// The folders of engine/, in layers. A file may include from its own layer and those before it. The files at
/// the top of a folder, and those of its sub-folders, may also include each other.
// clang-format off
constexpr auto kLayers = std::to_array<std::string_view>({
    "base", "base/memory", "base/time", "base/io", "base/health",
    "schema",
    "formats", "formats/value", "formats/lenient", "formats/binary", "formats/json", "formats/csv",
    "syntax", "syntax/job_script",
    "functions", "functions/aggregate", "functions/helpers", "functions/scalar",
    "jit",
    // SQL's grammar is recursive, so the planners of its statements share a layer.
    "plan", "plan/expressions", "plan/query plan/pattern plan/table plan/modules", "plan/passes",
    "lower", "lower/aggregate",
    "store",
    "operators", "operators/core", "operators/pipeline", "operators/keyed", "operators/over", "operators/aggregate", "operators/join", "operators/pattern",
    "operators/table", "operators/timers", "operators/native",
    "project",
    "journal",
    "runtime", "runtime/channel", "runtime/config", "runtime/admission", "runtime/durability", "runtime/worker",
    "runtime/endpoints",
    "connectors", "connectors/common", "connectors/formats", "connectors/file", "connectors/generate", "connectors/nats",
    "connectors/network", "connectors/socket", "connectors/http", "connectors/redis",
    "api",
    "tools", "tools/infer", "tools/test", "tools/replay", "tools/bench",
    "cluster", "cluster/ingest", "cluster/partition", "cluster/membership",
    "server", "server/http", "server/query", "server/subscribers", "server/routes",
    "console",
    "cli", "cli/commands"});
// clang-format on

std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/')); }

const std::string_view* layer_of(std::string_view folder) {
  return std::ranges::find_if(kLayers, [&](std::string_view layer) {
    return (" " + std::string(layer) + " ").find(" " + std::string(folder) + " ") != std::string::npos;
  });
}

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

  const std::string_view own = folder_of(file.substr(file.find('/') + 1));
  if (layer_of(own) == kLayers.end()) return false;
  if (layer_of(first_folder(path)) == kLayers.end()) return is_bracketed;
  const std::string_view used = folder_of(path);
  return layer_of(used) != kLayers.end() && (layer_of(used) <= layer_of(own) || first_folder(used) == own);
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

TEST_CASE("a folder of the engine includes only from its own layer and earlier ones") {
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
  CHECK(may_include("engine/plan/planner.cpp", "\"plan/passes/simplify.hpp\""));
  CHECK(may_include("engine/plan/query/from_planner.cpp", "\"plan/table/table_lookup.hpp\""));
  CHECK_FALSE(may_include("engine/runtime/channel/batch.cpp", "\"runtime/worker/worker.hpp\""));
  CHECK_FALSE(may_include("engine/runtime/unlisted/new.cpp", "<vector>"));
  CHECK_FALSE(may_include("engine/unlisted/new.cpp", "<vector>"));
  CHECK_FALSE(may_include("include/weir/weir.hpp", "\"base/log.hpp\""));
  CHECK_FALSE(may_include("include/weir/weir.hpp", "<fmt/core.h>"));
  CHECK_FALSE(may_include("include/weir/weir.hpp", "<unistd.h>"));
}

}  // namespace
}  // namespace weir::testing
