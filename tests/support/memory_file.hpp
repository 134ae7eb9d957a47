// A ByteReader and a FileWriter over strings, and helpers that read a file to its end.
#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "base/io/file.hpp"

namespace weir::testing {

/// Reads from a string, at most `chunk_size` bytes at a time.
class MemoryReader final : public ByteReader {
 public:
  explicit MemoryReader(std::string bytes, std::size_t chunk_size = std::string::npos)
      : bytes_(std::move(bytes)), chunk_size_(chunk_size) {}

  std::optional<std::size_t> read(std::span<char> buffer) override {
    if (done_ == bytes_.size()) return std::nullopt;
    const std::size_t size = bytes_.copy(buffer.data(), std::min(buffer.size(), chunk_size_), done_);
    done_ += size;
    return size;
  }

  Progress progress() const override { return {done_, bytes_.size()}; }

 private:
  std::string bytes_;
  std::size_t chunk_size_;
  std::size_t done_ = 0;
};

class MemoryWriter final : public FileWriter {
 public:
  explicit MemoryWriter(std::string& file) : file_(file) {}

  void write(std::string_view bytes) override { file_ += bytes; }
  void close() override {}

 private:
  std::string& file_;
};

/// Appends the rest of the file to `out`. If the reader throws, `out` keeps the bytes read so far.
inline void append_all(std::string& out, ByteReader& reader) {
  std::array<char, 4096> chunk{};
  while (const auto size = reader.read(chunk)) out.append(chunk.data(), *size);
}

inline std::string read_all(ByteReader& reader) {
  std::string bytes;
  append_all(bytes, reader);
  return bytes;
}

}  // namespace weir::testing
