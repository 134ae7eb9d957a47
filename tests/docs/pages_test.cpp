#include <algorithm>

#include <doctest/doctest.h>
#include <netinet/in.h>
#include <unistd.h>

#include "docs/installation.hpp"
#include "docs/markdown.hpp"
#include "docs/transcript.hpp"

namespace weir::testing {
namespace {

namespace fs = std::filesystem;

fs::path readme() { return source_folder() / "README.md"; }

/// The pages whose examples compile C++ against an installed Weir.
std::vector<fs::path> embedding_pages() {
  std::vector<fs::path> pages = source_files("docs/embedding", ".md");
  pages.push_back(source_folder() / "docs/connecting/shared-tables.md");
  return pages;
}

std::vector<fs::path> all_pages() {
  std::vector<fs::path> pages = source_files("docs", ".md");
  pages.push_back(readme());
  return pages;
}

bool is_free(std::uint16_t port) {
  const int probe = ::socket(AF_INET, SOCK_STREAM, 0);
  const int reuses = 1;
  ::setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &reuses, sizeof reuses);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  const bool is_bound = ::bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  ::close(probe);
  return is_bound;
}

TEST_CASE("the examples of the README and the manual give what they show") {
  REQUIRE_MESSAGE(is_free(7400), "docs/operating/daemon.md starts a daemon on its usual port");
  std::size_t commands_run = 0;
  for (const fs::path& page : all_pages()) {
    if (std::ranges::count(embedding_pages(), page) == 0) commands_run += check_page(page);
  }
  CHECK(commands_run > 0);
}

TEST_CASE("the installed package builds the embedding examples") {
  const TemporaryFolder prefix;
  install_into(prefix.path());
  for (const fs::path& page : embedding_pages())
    CHECK(check_page(page, environment_to_build_against(prefix.path())) > 0);
}

TEST_CASE("the reference of functions is what the program prints") {
  const std::string page = text_of_file(source_folder() / "docs/sql/functions.md");
  CHECK(page.substr(page.find("## ")) == run_in_shell("weir functions", source_folder()).output);
}

TEST_CASE("every link of a page leads to a file") {
  for (const fs::path& page : all_pages()) {
    for (const std::string& path : linked_paths(text_of_file(page)))
      CHECK_MESSAGE(fs::exists(page.parent_path() / path), page.string(), " links to ", path);
  }
}

TEST_CASE("the index links to every page of the manual") {
  const fs::path folder = source_folder() / "docs";
  const std::vector<std::string> links = linked_paths(text_of_file(folder / "README.md"));
  for (const fs::path& page : source_files("docs", ".md")) {
    const std::string path = page.lexically_relative(folder);
    if (path != "README.md") CHECK_MESSAGE(std::ranges::count(links, path) > 0, path);
  }
}

}  // namespace
}  // namespace weir::testing
