#include "base/memory/give_back.hpp"

#include <memory>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace weir {

// `malloc_trim` leaves the top of each thread's heap, which may be 64 MiB, so large blocks cannot wait for
// it.
void give_back_pages(void* block, std::size_t size) {
  static const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  if (std::align(page, page, block, size) != nullptr) ::madvise(block, size - size % page, MADV_DONTNEED);
}

void trim_malloc() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

}  // namespace weir
