#pragma once

#include "schema/row_order.hpp"

namespace weir {

/// Finds the first of some entries in an order, while any of them may leave. It is a pairing heap threaded
/// through the entries: its owner keeps just the top one, adding takes constant time, and removing takes
/// logarithmic time on average over many.
class PairingHeap {
 public:
  struct Links {
    std::byte* child;
    std::byte* next;
    /// The sibling before it, or else its parent.
    std::byte* previous;
  };

  /// `links` is where each entry has its Links.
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
