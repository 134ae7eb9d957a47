// A std::vector that asks the system for huge pages.
#pragma once

#include <memory>
#include <vector>

namespace weir {

/// Does nothing for a small block, or where the system has no huge pages.
void ask_for_huge_pages(void* block, std::size_t size);

template <class T>
struct HugePageAllocator {
  using value_type = T;

  T* allocate(std::size_t count) {
    T* block = std::allocator<T>().allocate(count);
    ask_for_huge_pages(block, count * sizeof(T));
    return block;
  }
  void deallocate(T* block, std::size_t count) { std::allocator<T>().deallocate(block, count); }
  bool operator==(const HugePageAllocator&) const = default;
};

/// A vector for random access to much data: with millions of keys, TLB misses cost more than the reads.
template <class T>
using LargeVector = std::vector<T, HugePageAllocator<T>>;

}  // namespace weir
