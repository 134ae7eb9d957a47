// A hash set of 64-bit integers, for count(DISTINCT) where no row is ever removed.
#pragma once

#include <vector>

#include "base/memory/pool.hpp"

namespace weir {

/// The set only grows, and takes its memory from a Pool. Zeroed memory is a valid empty set.
struct WordSet {
  static void add(WordSet* set, std::int64_t word, Pool* pool) noexcept;
  void clear(Pool& pool);
  std::vector<std::int64_t> in_order() const;

  std::int64_t size;
  /// An open-addressing table in which 0 means a free cell, so `has_zero` records whether the set holds 0.
  std::int64_t* cells;
  std::size_t capacity;
  bool has_zero;
};

}  // namespace weir
