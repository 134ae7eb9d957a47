// Parses the .test files of this folder, which are tests of SQL written as text.
#pragma once

#include <filesystem>

#include "support/driver.hpp"
#include "support/messages.hpp"

namespace weir::testing {

/// An input or an expression of a case, and the lines that it must produce.
struct Expectation {
  std::string line;
  Lines expected = {};
};

struct Case {
  std::string name;
  Sources sources;
  ExecutorOptions options = {};
  std::vector<Expectation> inputs = {};
  Lines schemas = {};
  Lines errors = {};
  Lines warnings = {};
  std::vector<Expectation> expressions = {};
};

/// README.md in this folder describes the format.
std::vector<Case> read_cases(const std::filesystem::path& file);

/// Returns the text before and after the first `separator`.
std::pair<std::string, std::string> split_at(const std::string& text, std::string_view separator);

}  // namespace weir::testing
