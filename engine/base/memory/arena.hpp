// The bump allocator for short-lived data, such as a row's scratch memory.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "base/memory/large_vector.hpp"

namespace weir {

constexpr std::size_t aligned_to(std::size_t alignment, std::size_t size) {
  return (size + alignment - 1) / alignment * alignment;
}

/// Allocations stay in place until `rewind` or `reset`, which keep the blocks for reuse. Not thread-safe.
class Arena {
 public:
  /// The memory is aligned to 8, and not cleared.
  std::byte* allocate(std::size_t size) {
    size = aligned_to(8, size);
    if (size > left_) [[unlikely]]
      open_block(size);
    std::byte* start = next_;
    next_ += size;
    left_ -= size;
    used_ += size;
    return start;
  }

  std::string_view copy(std::string_view text) {
    char* start = reinterpret_cast<char*>(allocate(text.size()));
    return {start, text.copy(start, text.size())};
  }

  /// Generated code reads the count where it lies.
  const std::size_t& used() const { return used_; }

  /// Whether `memory` lies in one of the blocks in use. The cost is linear in the number of blocks.
  bool contains(const void* memory) const;

  struct RewindPoint {
    std::byte* next = nullptr;
    std::size_t left = 0;
    std::size_t used = 0;
    std::size_t open_blocks = 0;
  };
  RewindPoint rewind_point() const { return {next_, left_, used_, open_blocks_}; }
  /// Frees all that was allocated since `point` was taken.
  void rewind(const RewindPoint& point) {
    next_ = point.next;
    left_ = point.left;
    used_ = point.used;
    open_blocks_ = point.open_blocks;
  }
  void reset() { rewind({nullptr, 0, 0, 0}); }
  /// Like `reset`, but returns the blocks to the system.
  void release();

  /// The size of all the blocks.
  std::size_t capacity() const { return capacity_; }
  /// The most that has been in use, give or take a block, since the last `take_peak`.
  std::size_t peak() const { return peak_; }
  std::size_t take_peak() { return std::exchange(peak_, 0); }

  /// On destruction, frees all that was allocated during the scope's lifetime.
  class Scope {
   public:
    explicit Scope(Arena& arena) : arena_(arena), point_(arena.rewind_point()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { arena_.rewind(point_); }

   private:
    Arena& arena_;
    RewindPoint point_;
  };

 private:
  void open_block(std::size_t min_size);

  std::byte* next_ = nullptr;
  std::size_t left_ = 0;
  std::size_t used_ = 0;
  std::size_t open_blocks_ = 0;
  std::size_t capacity_ = 0;
  std::size_t peak_ = 0;
  std::vector<LargeVector<std::byte>> blocks_;
};

}  // namespace weir
