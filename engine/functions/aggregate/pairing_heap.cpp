#include "functions/aggregate/pairing_heap.hpp"

#include <utility>

namespace weir {

// The top entry of a heap has a valid `child`, but its `next` and `previous` are undefined.
std::byte* PairingHeap::merged(std::byte* a, std::byte* b) const {
  if (a == nullptr || b == nullptr) return a != nullptr ? a : b;
  if (compare_rows(keys_, b, a) < 0) std::swap(a, b);
  std::byte* const sibling = std::exchange(links_of(a).child, b);
  links_of(b).next = sibling;
  links_of(b).previous = a;
  if (sibling != nullptr) links_of(sibling).previous = b;
  return a;
}

// The usual two passes: merges the siblings in pairs from the front, and then the pairs from the back.
std::byte* PairingHeap::merged_siblings(std::byte* first) const {
  std::byte* pairs = nullptr;
  while (first != nullptr) {
    std::byte* const second = links_of(first).next;
    std::byte* const rest = second != nullptr ? links_of(second).next : nullptr;
    std::byte* const pair = merged(first, second);
    links_of(pair).next = std::exchange(pairs, pair);
    first = rest;
  }
  std::byte* top = nullptr;
  while (pairs != nullptr) top = merged(top, std::exchange(pairs, links_of(pairs).next));
  return top;
}

void PairingHeap::add(const PairingHeap* heap, std::byte** top, std::byte* entry) noexcept {
  heap->links_of(entry).child = nullptr;
  *top = heap->merged(*top, entry);
}

void PairingHeap::remove(const PairingHeap* heap, std::byte** top, std::byte* entry) noexcept {
  const Links links = heap->links_of(entry);
  if (*top == entry) {
    *top = nullptr;
  } else {
    Links& before = heap->links_of(links.previous);
    (before.child == entry ? before.child : before.next) = links.next;
    if (links.next != nullptr) heap->links_of(links.next).previous = links.previous;
  }
  *top = heap->merged(*top, heap->merged_siblings(links.child));
}

}  // namespace weir
