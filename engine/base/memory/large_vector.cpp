#include "base/memory/large_vector.hpp"

#include <sys/mman.h>

namespace weir {

void ask_for_huge_pages(void* block, std::size_t size) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (std::align(kHugePage, kHugePage, block, size) != nullptr)
    ::madvise(block, size - size % kHugePage, MADV_HUGEPAGE);
}

}  // namespace weir
