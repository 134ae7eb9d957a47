// The program's `new` and `delete`, which count each block towards the calling thread's Budget. That is how
// max_query_memory covers all that a query allocates, in the standard library and in RE2 too.
#include <cstdlib>
#include <new>

#include <malloc.h>

#include "base/memory/budget.hpp"

namespace {

void count_block(void* block, std::int64_t sign) noexcept {
  if (weir::Budget* const budget = weir::Budget::current()) [[unlikely]]
    budget->count(sign * static_cast<std::int64_t>(::malloc_usable_size(block)));
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  void* const block = std::malloc(size == 0 ? 1 : size);
  count_block(block, 1);
  return block;
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  count_block(block, -1);
  std::free(block);
}

void* operator new(std::size_t size) {
  void* const block = operator new(size, std::nothrow);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

// By default the forms below forward to those above, but a sanitizer replaces them with its own versions.
void* operator new[](std::size_t size) { return operator new(size); }
void* operator new[](std::size_t size, const std::nothrow_t& tag) noexcept { return operator new(size, tag); }
void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }
void operator delete(void* block, const std::nothrow_t& /*tag*/) noexcept { operator delete(block); }
void operator delete[](void* block) noexcept { operator delete(block); }
void operator delete[](void* block, std::size_t /*size*/) noexcept { operator delete(block); }
void operator delete[](void* block, const std::nothrow_t& /*tag*/) noexcept { operator delete(block); }
