#include <doctest/doctest.h>

#include "docs/transcript.hpp"
#include "support/folders.hpp"

namespace weir::testing {
namespace {

TEST_CASE("the program does what the transcripts of tests/cli show") {
  const auto pages = source_files("tests/cli", ".md");
  REQUIRE_FALSE(pages.empty());
  for (const std::filesystem::path& page : pages) CHECK_MESSAGE(check_page(page) > 0, page.string());
}

}  // namespace
}  // namespace weir::testing
