// A hash set for temporary data, which is filled and cleared all the time.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/hash.hpp"

namespace weir {

/// Clearing takes constant time, however large the set once was: cells of an older generation count as empty.
template <class Item>
class ScratchSet {
 public:
  void clear() {
    ++generation_;
    size_ = 0;
  }

  /// Finds the item that `is_same` accepts, or else adds `item`. Also returns whether it was added.
  template <class IsSame>
  std::pair<Item&, bool> find_or_add(std::uint64_t hash, const Item& item, const IsSame& is_same) {
    if (2 * (size_ + 1) > cells_.size()) grow();
    Cell& cell = cell_for(hash, is_same);
    if (cell.generation == generation_) return {cell.item, false};
    ++size_;
    cell = {generation_, hash, item};
    return {cell.item, true};
  }

  template <class IsSame>
  bool contains(std::uint64_t hash, const IsSame& is_same) {
    return cell_for(hash, is_same).generation == generation_;
  }

 private:
  struct Cell {
    std::uint64_t generation = 0;
    std::uint64_t hash = 0;
    Item item{};
  };

  template <class IsSame>
  Cell& cell_for(std::uint64_t hash, const IsSame& is_same) {
    for (std::size_t at = multiply_fold(hash, kHashMultiplier);; ++at) {
      Cell& cell = cells_[at & (cells_.size() - 1)];
      if (cell.generation != generation_ || (cell.hash == hash && is_same(cell.item))) return cell;
    }
  }

  void grow() {
    for (const Cell& cell : std::exchange(cells_, std::vector<Cell>(2 * cells_.size()))) {
      if (cell.generation == generation_) cell_for(cell.hash, [](const Item&) { return false; }) = cell;
    }
  }

  std::vector<Cell> cells_ = std::vector<Cell>(16);
  std::uint64_t generation_ = 1;
  std::size_t size_ = 0;
};

}  // namespace weir
