#include "docs/transcript.hpp"

#include <fstream>
#include <optional>
#include <sstream>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "base/text.hpp"
#include "docs/markdown.hpp"
#include "docs/wildcard.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {
namespace {

constexpr std::string_view kPrompt = "$ ";

// One command of a console block, and the output that the page shows for it.
struct Exchange {
  std::size_t line;
  std::string command;
  std::vector<std::string> expected = {};
};

// Splits a console block into its commands and their expected output. The block must start with a prompt.
std::vector<Exchange> exchanges_of(const FencedBlock& block) {
  std::vector<Exchange> exchanges;
  std::size_t number = block.line;
  for (const std::string& line : block.lines) {
    ++number;
    if (line.starts_with(kPrompt)) {
      exchanges.push_back({number, line.substr(kPrompt.size())});
    } else if (exchanges.back().command.ends_with('\\')) {
      exchanges.back().command += '\n' + line;
    } else {
      exchanges.back().expected.push_back(line);
    }
  }
  return exchanges;
}

// The exit status is compared apart from the text, so that no wildcard can hide a failure.
bool is_expected(const CommandResult& result, std::span<const std::string> expected) {
  const bool expects_failure = !expected.empty() && expected.back().starts_with("[exit ");
  if (expects_failure ? expected.back() != fmt::format("[exit {}]", result.status) : result.status != 0)
    return false;
  return lines_match(expected.first(expected.size() - (expects_failure ? 1 : 0)),
                     lines_of(result.output + result.errors));
}

class Transcript {
 public:
  explicit Transcript(const Environment& environment) : environment_(environment) {}

  TranscriptResult run(const std::string& markdown) {
    for (const FencedBlock& block : fenced_blocks(markdown)) take(block);
    if (last_unused_file_) fail(*last_unused_file_, "no command follows this file");
    return result_;
  }

 private:
  void take(const FencedBlock& block) {
    if (!block.is_closed) return fail(block.line, "this block is never closed");
    if (block.language == "text" || block.language == "sh") return;
    if (block.language == "console") return run_commands(block);
    if (block.file_name.empty()) return fail(block.line, "this block names no file, so nothing checks it");
    folder_.write(block.file_name, joined(block.lines, "\n") + '\n');
    last_unused_file_ = block.line;
  }

  void run_commands(const FencedBlock& block) {
    if (block.lines.empty() || !block.lines.front().starts_with(kPrompt))
      return fail(block.line, "a console block starts with a command");
    last_unused_file_.reset();
    for (const auto& [line, command, expected] : exchanges_of(block)) {
      const CommandResult result = run_in_shell(command, folder_.path(), environment_);
      ++result_.commands_run;
      if (is_expected(result, expected)) continue;
      fail(line, fmt::format("$ {}\n--- expected\n{}\n--- found\n{}{}[exit {}]", command,
                             joined(expected, "\n"), result.output, result.errors, result.status));
    }
  }

  void fail(std::size_t line, std::string message) { result_.faults.push_back({line, std::move(message)}); }

  const Environment& environment_;
  TemporaryFolder folder_;
  std::optional<std::size_t> last_unused_file_;
  TranscriptResult result_;
};

}  // namespace

TranscriptResult run_transcript(const std::string& markdown, const Environment& environment) {
  return Transcript(environment).run(markdown);
}

std::string text_of_file(const std::filesystem::path& file) {
  const std::ifstream stream(file);
  REQUIRE_MESSAGE(stream.is_open(), file.string());
  std::ostringstream text;
  text << stream.rdbuf();
  return text.str();
}

std::size_t check_page(const std::filesystem::path& page, const Environment& environment) {
  const TranscriptResult result = run_transcript(text_of_file(page), environment);
  for (const TranscriptFault& fault : result.faults)
    ADD_FAIL_CHECK_AT(page.c_str(), static_cast<int>(fault.line), fault.message);
  return result.commands_run;
}

}  // namespace weir::testing
