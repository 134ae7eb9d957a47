// Runs the examples of a Markdown page, in order, in one temporary folder.
//
// - A block after a paragraph that ends with "`name`:" is written to that file.
// - A `console` block holds `$ command` lines, which a backslash continues. After each comes its standard
//   output, its standard error, and `[exit N]` if its status is not 0. See wildcard.hpp for `...`.
// - `text` and `sh` blocks are only shown. Any other block must name a file, so that none goes unchecked.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "docs/shell.hpp"

namespace weir::testing {

struct TranscriptFault {
  std::size_t line;
  std::string message;
};

struct TranscriptResult {
  std::size_t commands_run = 0;
  std::vector<TranscriptFault> faults;
};

TranscriptResult run_transcript(const std::string& markdown, const Environment& environment = {});

std::string text_of_file(const std::filesystem::path& file);

/// Runs a page's examples, and fails the current test for each fault, at its line of the page. Returns the
/// number of commands run.
std::size_t check_page(const std::filesystem::path& page, const Environment& environment = {});

}  // namespace weir::testing
