#include <fstream>
#include <sstream>

#include "fuzz/targets.hpp"
#include "support/folders.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

TEST_CASE("the seeds of the fuzz targets, with all that fuzzing has found, pass") {
  for (const fuzz::Target& target : fuzz::kTargets) {
    const auto seeds = source_files("tests/fuzz/seeds/" + std::string(target.name), ".seed");
    CHECK_MESSAGE(!seeds.empty(), std::string(target.name));
    for (const std::filesystem::path& seed : seeds) {
      CAPTURE(seed);
      std::ostringstream bytes;
      bytes << std::ifstream(seed).rdbuf();
      CHECK_NOTHROW(target.run(bytes.str()));
    }
  }
}

}  // namespace
}  // namespace weir::testing
