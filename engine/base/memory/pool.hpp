// The free-list allocator for operators' state.
#pragma once

#include <array>
#include <bit>
#include <cstring>

#include "base/memory/arena.hpp"

namespace weir {

/// Released blocks are reused, so state of a steady size allocates nothing from the system. Not thread-safe.
class Pool {
 public:
  /// The block is aligned to 8, and not cleared. `size` must not be 0.
  std::byte* allocate(std::size_t size) {
    std::byte*& free = free_lists_[size_class(size)];
    if (free == nullptr) return arena_.allocate(size <= kMaxSmallSize ? size : std::bit_ceil(size));
    std::byte* block = free;
    std::memcpy(static_cast<void*>(&free), block, sizeof free);
    return block;
  }

  void release(std::byte* block, std::size_t size) {
    std::byte*& free = free_lists_[size_class(size)];
    std::memcpy(block, static_cast<const void*>(&free), sizeof free);
    free = block;
  }

  /// Counts state that is allocated outside the pool, so that `bytes` covers all state.
  void count_external(std::size_t bytes) { external_bytes_ += bytes; }
  /// The memory taken so far. It never falls, because the pool returns nothing to the system.
  std::size_t bytes() const { return arena_.used() + external_bytes_; }

 private:
  // Small size classes go in steps of 8 bytes, and larger ones double.
  static constexpr std::size_t kMaxSmallSize = 256;
  static constexpr std::size_t kSmallClasses = kMaxSmallSize / 8;

  static std::size_t size_class(std::size_t size) {
    return size <= kMaxSmallSize ? (size - 1) / 8 : kSmallClasses + std::bit_width(size - 1);
  }

  std::array<std::byte*, kSmallClasses + 65> free_lists_{};
  Arena arena_;
  std::size_t external_bytes_ = 0;
};

}  // namespace weir
