// Returns freed memory to the system, which `free` alone does only now and then.
#pragma once

#include <cstddef>
#include <vector>

namespace weir {

/// Returns the whole pages of a block that is about to be freed. Its contents are lost.
void give_back_pages(void* block, std::size_t size);

/// Empties the vector, and returns its memory.
template <class T, class Allocator>
void give_back(std::vector<T, Allocator>& items) {
  items.clear();
  give_back_pages(static_cast<void*>(items.data()), items.capacity() * sizeof(T));
  items = std::vector<T, Allocator>();
}

/// Returns the free pages that malloc has cached, for all threads.
void trim_malloc();

}  // namespace weir
