// Counts heap allocations, so that a test can check that a piece of code makes none.
#pragma once

#include <cstdint>

namespace weir::testing {

/// How often this thread has called any form of operator new.
std::uint64_t allocations_so_far();

template <class Action>
std::uint64_t allocations_in(Action action) {
  const std::uint64_t before = allocations_so_far();
  action();
  return allocations_so_far() - before;
}

}  // namespace weir::testing
