// Finds the ends of a CSV line's cells 64 bytes at a time, with AVX2 where the processor has it. Parsing one
// cell then does not have to wait until the previous cell is parsed.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace weir {

/// Returns a mask of the 64 bytes at `at`, with a bit set for each delimiter, quote, control character and
/// non-ASCII byte.
using BoundaryFinder = std::uint64_t (*)(const char* at, char delimiter);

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
