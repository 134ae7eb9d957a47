// Finds the ends of a CSV line's cells 64 bytes at a time, so that no cell waits for the one before to be
// read.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace weir {

/// Gives a bit for each of 64 bytes that is the delimiter, a quote, a control character or beyond ASCII.
using BoundaryFinder = std::uint64_t (*)(const char* at, char delimiter);

/// Those that this processor can run, from the fastest on.
std::vector<BoundaryFinder> stop_finders();

/// It looks up to 63 bytes past the last that it gives.
class CellBoundaries {
 public:
  CellBoundaries(const char* line, char delimiter, BoundaryFinder find)
      : block_(line), stops_(find(line, delimiter)), delimiter_(delimiter), find_(find) {}

  const char* next() {
    while (stops_ == 0) stops_ = find_(block_ += 64, delimiter_);
    const char* const boundary = block_ + std::countr_zero(stops_);
    stops_ &= stops_ - 1;
    return boundary;
  }

 private:
  const char* block_;
  std::uint64_t stops_;
  char delimiter_;
  BoundaryFinder find_;
};

}  // namespace weir
