#pragma once

#include <array>
#include <bit>
#include <cstring>

#include "base/memory/arena.hpp"

namespace weir {

/// Memory for state. What is released is reused, so that state of a steady size allocates nothing.
class Pool {
 public:
  /// Aligned to 8, and not cleared. `size` is not 0.
  std::byte* allocate(std::size_t size) {
    std::byte*& free = free_lists_[size_class(size)];
    if (free == nullptr) return arena_.allocate(size <= kLargestSmall ? size : std::bit_ceil(size));
    std::byte* block = free;
    std::memcpy(static_cast<void*>(&free), block, sizeof free);
    return block;
  }

  void release(std::byte* block, std::size_t size) {
    std::byte*& free = free_lists_[size_class(size)];
    std::memcpy(block, static_cast<const void*>(&free), sizeof free);
    free = block;
  }

  /// For state that grows in memory of its own, so that one count has it all.
  void count_outside(std::size_t bytes) { outside_ += bytes; }
  /// All that it has taken, as it gives nothing back.
  std::size_t bytes() const { return arena_.used() + outside_; }

 private:
  // Small sizes go in steps of 8, and larger ones double.
  static constexpr std::size_t kLargestSmall = 256;
  static constexpr std::size_t kSmallClasses = kLargestSmall / 8;

  static std::size_t size_class(std::size_t size) {
    return size <= kLargestSmall ? (size - 1) / 8 : kSmallClasses + std::bit_width(size - 1);
  }

  std::array<std::byte*, kSmallClasses + 65> free_lists_{};
  Arena arena_;
  std::size_t outside_ = 0;
};

}  // namespace weir
