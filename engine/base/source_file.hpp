// Source text, which the Locations of diagnostics point into.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/secrets.hpp"
#include "weir/detail/declarations.hpp"

namespace weir {

/// The text of a module or config. Lines and columns count from 1, and columns count characters.
class SourceFile {
 public:
  SourceFile(std::string name, std::string text);

  const std::string& name() const { return name_; }
  std::string_view text() const { return text_; }

  /// Sets the ranges that diagnostics must not quote. They must be sorted.
  void set_secrets(std::vector<SecretRange> secrets) { secrets_ = std::move(secrets); }
  /// The text from `begin` up to `end` as a message may show it, with its secrets masked.
  std::string masked_text(std::size_t begin, std::size_t end) const {
    return masked(text_, secrets_, begin, end);
  }

  std::uint32_t line_at(std::uint32_t offset) const;
  std::uint32_t line_start(std::uint32_t line) const { return line_starts_[line - 1]; }
  std::string_view line_text(std::uint32_t line) const;
  std::uint32_t offset_at(std::uint32_t line, std::uint32_t column) const;

 private:
  std::string name_;
  std::string text_;
  std::vector<std::uint32_t> line_starts_;
  std::vector<SecretRange> secrets_;
};

}  // namespace weir
