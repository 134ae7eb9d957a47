// A binary min-heap of a table's slots, ordered by key.
#pragma once

#include <functional>
#include <vector>

#include "store/key_table.hpp"

namespace weir {

/// Finds a table's first rows without scanning the rest. Unlike a tree, it is built in linear time, and takes
/// only 8 bytes a row.
class KeyHeap {
 public:
  /// Whether the first slot's key comes before the second's.
  using Less = std::function<bool(Slot, Slot)>;

  KeyHeap(std::vector<Slot> slots, Less less);

  void insert(Slot slot);
  void erase(Slot slot);
  /// The first slots, in order. The cost depends only on `count`.
  std::vector<Slot> first(std::size_t count) const;

 private:
  void put(std::size_t position, Slot slot);
  void sift_up(std::size_t position);
  void sift_down(std::size_t position);

  std::vector<Slot> heap_;
  /// For each slot, its position in `heap_`.
  std::vector<std::uint32_t> positions_;
  Less less_;
};

}  // namespace weir
