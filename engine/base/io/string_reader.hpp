// A ByteReader over a string in memory.
#pragma once

#include "base/io/file.hpp"

namespace weir {

/// The text must outlive the reader.
class StringReader final : public ByteReader {
 public:
  explicit StringReader(std::string_view text) : rest_(text) {}

  std::optional<std::size_t> read(std::span<char> buffer) override {
    if (rest_.empty()) return std::nullopt;
    const std::size_t size = rest_.copy(buffer.data(), buffer.size());
    rest_.remove_prefix(size);
    return size;
  }
  Progress progress() const override { return {}; }

 private:
  std::string_view rest_;
};

}  // namespace weir
