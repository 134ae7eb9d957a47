// An intrusive pairing heap, for min, max, first and last over rows that may be removed in any order.
#pragma once

#include "schema/row_order.hpp"

namespace weir {

/// The links lie in the entries and the caller stores only the top entry, so one object serves many heaps.
/// Adding takes constant time, and removing takes amortized logarithmic time.
class PairingHeap {
 public:
  struct Links {
    std::byte* child;
    std::byte* next;
    /// The previous sibling, or the parent if this is the first child.
    std::byte* previous;
  };

  /// `links` is the offset of the Links in each entry.
  PairingHeap(std::size_t links, SortKeys keys) : links_(links), keys_(std::move(keys)) {}

  static void add(const PairingHeap* heap, std::byte** top, std::byte* entry) noexcept;
  static void remove(const PairingHeap* heap, std::byte** top, std::byte* entry) noexcept;

 private:
  Links& links_of(std::byte* entry) const { return *reinterpret_cast<Links*>(entry + links_); }
  std::byte* merged(std::byte* a, std::byte* b) const;
  std::byte* merged_siblings(std::byte* first) const;

  std::size_t links_;
  SortKeys keys_;
};

}  // namespace weir
