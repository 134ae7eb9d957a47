#pragma once

#include <cstddef>
#include <string_view>

#include "base/memory/large_vector.hpp"

namespace weir {

constexpr std::size_t aligned_to(std::size_t alignment, std::size_t size) {
  return (size + alignment - 1) / alignment * alignment;
}

/// Hands out memory that stays in place until `reset`, which keeps it for the next round.
class Arena {
 public:
  /// Aligned to 8, and not cleared.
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

  std::size_t used() const { return used_; }

  /// Whether the memory is in use here. It takes a step for each block.
  bool holds(const void* memory) const;

  struct Mark {
    std::byte* next = nullptr;
    std::size_t left = 0;
    std::size_t used = 0;
    std::size_t open_blocks = 0;
  };
  Mark mark() const { return {next_, left_, used_, open_blocks_}; }
  /// Takes back all that was handed out since.
  void rewind(const Mark& mark) {
    next_ = mark.next;
    left_ = mark.left;
    used_ = mark.used;
    open_blocks_ = mark.open_blocks;
  }
  void reset() { rewind({nullptr, 0, 0, 0}); }

  /// Takes back, when it ends, all that was handed out while it lived.
  class Scope {
   public:
    explicit Scope(Arena& arena) : arena_(arena), mark_(arena.mark()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { arena_.rewind(mark_); }

   private:
    Arena& arena_;
    Mark mark_;
  };

 private:
  void open_block(std::size_t least_size);

  std::byte* next_ = nullptr;
  std::size_t left_ = 0;
  std::size_t used_ = 0;
  std::size_t open_blocks_ = 0;
  std::vector<LargeVector<std::byte>> blocks_;
};

}  // namespace weir
