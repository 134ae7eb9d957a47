// Every form of operator new and delete is replaced, because a sanitizer's own forms do not call the
// replacements, and would not pair with them.
#include "api/allocation_counter.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

using std::align_val_t;
using std::nothrow_t;
using std::size_t;

constexpr align_val_t kUsualAlignment{alignof(std::max_align_t)};

thread_local std::uint64_t allocations = 0;

void* try_allocate(size_t size, align_val_t alignment = kUsualAlignment) noexcept {
  ++allocations;
  void* block = nullptr;
  const auto boundary = static_cast<size_t>(std::max(alignment, kUsualAlignment));
  return ::posix_memalign(&block, boundary, std::max<size_t>(size, 1)) == 0 ? block : nullptr;
}

void* allocate(size_t size, align_val_t alignment = kUsualAlignment) {
  if (void* block = try_allocate(size, alignment)) return block;
  throw std::bad_alloc();
}

}  // namespace

std::uint64_t weir::testing::allocations_so_far() { return allocations; }

void* operator new(size_t size) { return allocate(size); }
void* operator new[](size_t size) { return allocate(size); }
void* operator new(size_t size, align_val_t to) { return allocate(size, to); }
void* operator new[](size_t size, align_val_t to) { return allocate(size, to); }
void* operator new(size_t size, const nothrow_t&) noexcept { return try_allocate(size); }
void* operator new[](size_t size, const nothrow_t&) noexcept { return try_allocate(size); }
void* operator new(size_t size, align_val_t to, const nothrow_t&) noexcept { return try_allocate(size, to); }
void* operator new[](size_t size, align_val_t to, const nothrow_t&) noexcept {
  return try_allocate(size, to);
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete[](void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }
void operator delete[](void* block, size_t) noexcept { std::free(block); }
void operator delete(void* block, align_val_t) noexcept { std::free(block); }
void operator delete[](void* block, align_val_t) noexcept { std::free(block); }
void operator delete(void* block, size_t, align_val_t) noexcept { std::free(block); }
void operator delete[](void* block, size_t, align_val_t) noexcept { std::free(block); }
void operator delete(void* block, const nothrow_t&) noexcept { std::free(block); }
void operator delete[](void* block, const nothrow_t&) noexcept { std::free(block); }
void operator delete(void* block, align_val_t, const nothrow_t&) noexcept { std::free(block); }
void operator delete[](void* block, align_val_t, const nothrow_t&) noexcept { std::free(block); }
