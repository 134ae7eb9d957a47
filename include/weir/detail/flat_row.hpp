// The flat row format, which the engine and the API's templates share. Not part of the API.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace weir::detail {

/// A string in a row. Generated code reads it, so it cannot be a std::string_view.
struct Text {
  const char* data = nullptr;
  std::size_t size = 0;

  static Text of(std::string_view text) { return {text.data(), text.size()}; }
  std::string_view view() const { return {data, size}; }
};

/// Where one column's value and null bit lie in a row.
struct Place {
  std::uint32_t offset = 0;
  std::uint16_t null_byte = 0;
  std::byte null_mask{};

  bool is_null(const std::byte* row) const { return (row[null_byte] & null_mask) != std::byte{}; }
  void set_null(std::byte* row, bool null) const {
    row[null_byte] = null ? row[null_byte] | null_mask : row[null_byte] & ~null_mask;
  }

  template <class T>
  T load(const std::byte* row) const {
    T value;
    std::memcpy(&value, row + offset, sizeof value);
    return value;
  }

  /// Leaves the null bit as it is.
  template <class T>
  void store(std::byte* row, const T& value) const {
    std::memcpy(row + offset, &value, sizeof value);
  }
};

/// Lays a row out: a null bit for each column, then the columns in order, each aligned to its width.
class RowPacker {
 public:
  /// The first `header_size` bytes are left free.
  constexpr explicit RowPacker(std::size_t columns, std::size_t header_size = 0)
      : header_size_(header_size), size_(header_size + (columns + 7) / 8) {}

  constexpr Place add(std::size_t width) {
    const std::size_t offset = aligned(width == 0 ? 1 : width < 8 ? width : 8);
    size_ = offset + width;
    const std::size_t index = added_++;
    return {static_cast<std::uint32_t>(offset), static_cast<std::uint16_t>(header_size_ + index / 8),
            std::byte{1} << (index % 8)};
  }

  constexpr std::size_t size() const { return aligned(8); }

 private:
  constexpr std::size_t aligned(std::size_t to) const { return (size_ + to - 1) / to * to; }

  std::size_t header_size_;
  std::size_t size_;
  std::size_t added_ = 0;
};

/// Receives rows, which are valid only during the call.
class RowReceiver {
 public:
  RowReceiver() = default;
  RowReceiver(const RowReceiver&) = delete;
  RowReceiver& operator=(const RowReceiver&) = delete;
  virtual ~RowReceiver() = default;

  virtual void receive(const std::byte* row) = 0;
};

}  // namespace weir::detail
