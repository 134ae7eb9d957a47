// Compares a command's output with expected lines that may hold wildcards.
#pragma once

#include <span>
#include <string>

namespace weir::testing {

/// `...` stands for any text within a line, or on a line of its own for any number of lines.
bool lines_match(std::span<const std::string> patterns, std::span<const std::string> lines);

}  // namespace weir::testing
