// Finds the fenced code blocks and the links of a Markdown page.
#pragma once

#include <string>
#include <vector>

namespace weir::testing {

struct FencedBlock {
  /// The line of the opening fence, counting from 1.
  std::size_t line = 0;
  std::string language;
  /// The file that the block is for. It is set if the paragraph before the block ends with "`name`:".
  std::string file_name;
  std::vector<std::string> lines = {};
  bool is_closed = false;
};

std::vector<std::string> lines_of(const std::string& text);
std::vector<FencedBlock> fenced_blocks(const std::string& markdown);

/// The paths that links lead to, without their anchors. URLs are left out.
std::vector<std::string> linked_paths(const std::string& markdown);

}  // namespace weir::testing
