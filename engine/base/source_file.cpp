#include "base/source_file.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {

SourceFile::SourceFile(std::string name, std::string text) : name_(std::move(name)), text_(std::move(text)) {
  if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
  line_starts_.push_back(0);
  for (std::uint32_t i = 0; i < text_.size(); ++i) {
    if (text_[i] == '\n') line_starts_.push_back(i + 1);
  }
}

std::uint32_t SourceFile::line_at(std::uint32_t offset) const {
  return static_cast<std::uint32_t>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

std::string_view SourceFile::line_text(std::uint32_t line) const {
  std::string_view rest = text().substr(line_start(line));
  rest = rest.substr(0, rest.find('\n'));
  if (rest.ends_with('\r')) rest.remove_suffix(1);
  return rest;
}

std::uint32_t SourceFile::offset_at(std::uint32_t line, std::uint32_t column) const {
  line = std::clamp<std::uint32_t>(line, 1, line_starts_.size());
  const std::string_view text = line_text(line);
  std::uint32_t offset = 0;
  for (; offset < text.size(); ++offset) {
    if (!is_utf8_continuation(text[offset]) && column-- <= 1) break;
  }
  return line_start(line) + offset;
}

std::string_view Location::text() const { return file->text().substr(offset, length); }

std::string Location::file_and_line() const {
  return fmt::format("{}:{}", file->name(), file->line_at(offset));
}

}  // namespace weir
