// The interface through which a format reads bytes, whatever carries them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace weir {

/// How much of its input a reader has read, in a unit of its own choice.
struct Progress {
  std::uint64_t done = 0;
  std::optional<std::uint64_t> total;
};

/// The bytes of one file, request, connection or message.
class ByteReader {
 public:
  virtual ~ByteReader() = default;

  /// Reads some bytes and returns their number, or nullopt at the end. Returns 0 if no byte has arrived yet,
  /// after at most a tenth of a second, so that the caller can be stopped.
  virtual std::optional<std::size_t> read(std::span<char> buffer) = 0;
  virtual Progress progress() const = 0;
};

}  // namespace weir
