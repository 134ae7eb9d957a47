// Finds the ends of a CSV line's cells 64 bytes at a time, with AVX2 where the processor has it. Parsing one
// cell then does not have to wait until the previous cell is parsed.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace weir {

/// Returns a mask of the 64 bytes at `at`, with a bit set for each delimiter, quote, control character and
/// non-ASCII byte.
using BoundaryFinder = std::uint64_t (*)(const char* at, char delimiter);

#ifdef __x86_64__
[[gnu::target("avx2")]] inline std::uint64_t boundaries_by_avx2(const char* at, char delimiter) {
  std::uint64_t mask = 0;
  for (unsigned i = 0; i < 64; i += 32) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at + i));
    // The comparison is signed, so non-ASCII bytes also count as less than a space.
    const __m256i found = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(delimiter)) |
                          _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')) |
                          _mm256_cmpgt_epi8(_mm256_set1_epi8(' '), bytes);
    mask |= std::uint64_t{static_cast<std::uint32_t>(_mm256_movemask_epi8(found))} << i;
  }
  return mask;
}
#endif

/// The implementations that this processor can run, fastest first.
std::vector<BoundaryFinder> boundary_finders();

/// Iterates over the bytes that a BoundaryFinder flags. It reads up to 63 bytes past the last one returned.
class CellBoundaries {
 public:
  CellBoundaries(const char* line, char delimiter, BoundaryFinder find)
      : block_(line), mask_(find(line, delimiter)), delimiter_(delimiter), find_(find) {}

  const char* next() {
    while (mask_ == 0) mask_ = find_(block_ += 64, delimiter_);
    const char* const boundary = block_ + std::countr_zero(mask_);
    mask_ &= mask_ - 1;
    return boundary;
  }

 private:
  const char* block_;
  std::uint64_t mask_;
  char delimiter_;
  BoundaryFinder find_;
};

}  // namespace weir
