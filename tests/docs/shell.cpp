#include "docs/shell.hpp"

#include <cstdlib>

#include <fmt/core.h>
#include <sys/wait.h>

#include "support/folders.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {
namespace {

constexpr int kStatusBeforeSignals = 128;

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

}  // namespace

CommandResult run_in_shell(const std::string& command, const std::string& folder,
                           const Environment& environment, std::chrono::seconds timeout) {
  std::string variables = fmt::format("LC_ALL=C no_proxy=127.0.0.1 PATH={}:\"$PATH\" WEIR_SOURCE={}",
                                      shell_word(build_folder()), shell_word(source_folder()));
  for (const auto& [name, value] : environment) variables += fmt::format(" {}={}", name, shell_word(value));
  const TemporaryFolder captured;
  const std::string line =
      fmt::format("cd {} && {} timeout -k 5 {} bash -o pipefail -c {} </dev/null >{} 2>{}",
                  shell_word(folder), variables, timeout.count(), shell_word(command),
                  shell_word(captured.path("output")), shell_word(captured.path("errors")));
  // NOLINTNEXTLINE(bugprone-command-processor): running commands is its job.
  const int wait_status = std::system(line.c_str());
  return {captured.read("output"), captured.read("errors"),
          WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : kStatusBeforeSignals + WTERMSIG(wait_status)};
}

}  // namespace weir::testing
