// How the engine and the templates of the API share rows. Not part of the API.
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

/// Where one column stands in a row.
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

/// Takes rows that are valid only during the call.
class RowReceiver {
 public:
  RowReceiver() = default;
  RowReceiver(const RowReceiver&) = delete;
  RowReceiver& operator=(const RowReceiver&) = delete;
  virtual ~RowReceiver() = default;

  virtual void receive(const std::byte* row) = 0;
};

}  // namespace weir::detail
