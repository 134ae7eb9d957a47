#include "docs/markdown.hpp"

#include <sstream>
#include <string_view>

#include "base/text.hpp"

namespace weir::testing {
namespace {

constexpr std::string_view kFence = "```";

std::string file_named_by(std::string_view prose) {
  if (!prose.ends_with("`:")) return "";
  prose.remove_suffix(2);
  return std::string(prose.substr(prose.rfind('`') + 1));
}

}  // namespace

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::vector<FencedBlock> fenced_blocks(const std::string& markdown) {
  std::vector<FencedBlock> blocks;
  std::string last_prose;
  std::size_t number = 0;
  for (const std::string& line : lines_of(markdown)) {
    ++number;
    const std::string_view text = trimmed(line);
    if (!blocks.empty() && !blocks.back().is_closed) {
      blocks.back().is_closed = text == kFence;
      if (text != kFence) blocks.back().lines.push_back(line);
    } else if (text.starts_with(kFence)) {
      blocks.push_back({number, std::string(text.substr(kFence.size())), file_named_by(last_prose)});
      last_prose.clear();
    } else if (!text.empty()) {
      last_prose = text;
    }
  }
  return blocks;
}

std::vector<std::string> linked_paths(const std::string& markdown) {
  std::vector<std::string> paths;
  bool is_in_block = false;
  for (const std::string& line : lines_of(markdown)) {
    if (trimmed(line).starts_with(kFence)) is_in_block = !is_in_block;
    if (is_in_block) continue;
    for (std::size_t at = line.find("]("); at != std::string::npos; at = line.find("](", at)) {
      at += 2;
      const std::string path = line.substr(at, line.find_first_of("#)", at) - at);
      if (!path.empty() && path.find("://") == std::string::npos) paths.push_back(path);
    }
  }
  return paths;
}

}  // namespace weir::testing
