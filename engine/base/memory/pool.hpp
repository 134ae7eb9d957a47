// The free-list allocator for operators' state.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <vector>

#include "base/memory/arena.hpp"

namespace weir {

/// Released blocks are reused, so state of a steady size allocates nothing from the system. Only `clear`
/// returns memory to it. Not thread-safe.
class Pool {
 public:
  /// Whatever points into a pool that may be cleared has one of these, to return to its empty state. The
  /// function must not read the pool's old blocks, and may allocate new ones.
  class OnClear {
   public:
    OnClear(Pool& pool, std::function<void()> forget) : pool_(pool), forget_(std::move(forget)) {
      pool.on_clear_.push_back(&forget_);
    }
    OnClear(const OnClear&) = delete;
    OnClear& operator=(const OnClear&) = delete;
    ~OnClear() { std::erase(pool_.on_clear_, &forget_); }

   private:
    Pool& pool_;
    std::function<void()> forget_;
  };

  /// The block is aligned to 8, and not cleared. `size` must not be 0.
  std::byte* allocate(std::size_t size) {
    count_use(block_size(size));
    std::byte*& free = free_lists_[size_class(size)];
    if (free == nullptr) return arena_.allocate(block_size(size));
    std::byte* block = free;
    std::memcpy(static_cast<void*>(&free), block, sizeof free);
    return block;
  }

  void release(std::byte* block, std::size_t size) {
    count_disuse(block_size(size));
    std::byte*& free = free_lists_[size_class(size)];
    std::memcpy(block, static_cast<const void*>(&free), sizeof free);
    free = block;
  }

  /// Returns all the memory to the system, and then calls each OnClear.
  void clear() {
    arena_.release();
    free_lists_ = {};
    external_bytes_ = bytes_in_use_ = 0;
    for (const std::function<void()>* forget : on_clear_) (*forget)();
  }

  // These count state that is allocated outside the pool: as it is taken, and as it comes into and out of
  // use.
  void count_external(std::size_t bytes) { external_bytes_ += bytes; }
  void count_use(std::size_t bytes) {
    bytes_in_use_ += bytes;
    turnover_ += bytes;
  }
  void count_disuse(std::size_t bytes) {
    bytes_in_use_ -= bytes;
    turnover_ += bytes;
  }

  /// The memory taken since the last `clear`, whether in use or free.
  std::size_t bytes() const { return arena_.used() + external_bytes_; }
  std::size_t bytes_in_use() const { return bytes_in_use_; }

  /// A review, in which the owner compares those two, is due once the turnover has this many bits.
  static constexpr unsigned kReviewBits = 18;
  /// The bytes that have come into or out of use since the last review. Generated code reads it.
  const std::size_t& turnover() const { return turnover_; }
  bool is_review_due() const { return turnover_ >> kReviewBits != 0; }
  void ask_for_review() { turnover_ |= std::size_t{1} << kReviewBits; }
  void note_review() { turnover_ = 0; }

 private:
  // Small size classes go in steps of 8 bytes, and larger ones double.
  static constexpr std::size_t kMaxSmallSize = 256;
  static constexpr std::size_t kSmallClasses = kMaxSmallSize / 8;

  static std::size_t size_class(std::size_t size) {
    return size <= kMaxSmallSize ? (size - 1) / 8 : kSmallClasses + std::bit_width(size - 1);
  }
  static std::size_t block_size(std::size_t size) {
    return size <= kMaxSmallSize ? aligned_to(8, size) : std::bit_ceil(size);
  }

  std::size_t bytes_in_use_ = 0;
  std::array<std::byte*, kSmallClasses + 65> free_lists_{};
  std::size_t turnover_ = 0;
  Arena arena_;
  std::size_t external_bytes_ = 0;
  std::vector<const std::function<void()>*> on_clear_;
};

}  // namespace weir
