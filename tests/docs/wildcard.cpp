#include "docs/wildcard.hpp"

#include <string_view>

namespace weir::testing {
namespace {

constexpr std::string_view kWildcard = "...";

bool line_matches(std::string_view pattern, std::string_view line) {
  const std::size_t wildcard = pattern.find(kWildcard);
  if (wildcard == std::string_view::npos) return pattern == line;
  if (!line.starts_with(pattern.substr(0, wildcard))) return false;
  for (std::size_t rest = wildcard; rest <= line.size(); ++rest) {
    if (line_matches(pattern.substr(wildcard + kWildcard.size()), line.substr(rest))) return true;
  }
  return false;
}

}  // namespace

bool lines_match(std::span<const std::string> patterns, std::span<const std::string> lines) {
  if (patterns.empty()) return lines.empty();
  if (patterns.front() != kWildcard) {
    return !lines.empty() && line_matches(patterns.front(), lines.front()) &&
           lines_match(patterns.subspan(1), lines.subspan(1));
  }
  for (std::size_t rest = 0; rest <= lines.size(); ++rest) {
    if (lines_match(patterns.subspan(1), lines.subspan(rest))) return true;
  }
  return false;
}

}  // namespace weir::testing
