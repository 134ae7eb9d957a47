#pragma once

#include <vector>

#include "base/memory/pool.hpp"

namespace weir {

/// A hash set that only grows, in memory of a pool. All zeros is an empty one.
struct WordSet {
  static void add(WordSet* set, std::int64_t word, Pool* pool) noexcept;
  void clear(Pool& pool);
  std::vector<std::int64_t> in_order() const;

  std::int64_t size;
  /// A free cell is 0, so that word is noted apart.
  std::int64_t* cells;
  std::size_t capacity;
  bool has_zero;
};

}  // namespace weir
