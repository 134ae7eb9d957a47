#include "store/key_heap.hpp"

#include <algorithm>
#include <queue>

namespace weir {

KeyHeap::KeyHeap(std::vector<Slot> slots, Less less) : heap_(std::move(slots)), less_(std::move(less)) {
  if (!heap_.empty()) positions_.resize(std::size_t{std::ranges::max(heap_)} + 1);
  for (std::size_t position = heap_.size(); position-- > 0;) sift_down(position);
}

void KeyHeap::insert(Slot slot) {
  if (slot >= positions_.size()) positions_.resize(std::size_t{slot} + 1);
  heap_.push_back(slot);
  sift_up(heap_.size() - 1);
}

void KeyHeap::erase(Slot slot) {
  const Slot last = heap_.back();
  heap_.pop_back();
  if (last == slot) return;
  put(positions_[slot], last);
  sift_up(positions_[last]);
  sift_down(positions_[last]);
}

std::vector<Slot> KeyHeap::first(std::size_t count) const {
  const auto is_later = [this](std::size_t a, std::size_t b) { return less_(heap_[b], heap_[a]); };
  std::priority_queue<std::size_t, std::vector<std::size_t>, decltype(is_later)> candidates(is_later);
  if (!heap_.empty()) candidates.push(0);
  std::vector<Slot> slots;
  while (slots.size() < count && !candidates.empty()) {
    const std::size_t position = candidates.top();
    candidates.pop();
    slots.push_back(heap_[position]);
    for (const std::size_t child : {2 * position + 1, 2 * position + 2}) {
      if (child < heap_.size()) candidates.push(child);
    }
  }
  return slots;
}

void KeyHeap::put(std::size_t position, Slot slot) {
  heap_[position] = slot;
  positions_[slot] = static_cast<std::uint32_t>(position);
}

void KeyHeap::sift_up(std::size_t position) {
  const Slot slot = heap_[position];
  for (; position > 0 && less_(slot, heap_[(position - 1) / 2]); position = (position - 1) / 2)
    put(position, heap_[(position - 1) / 2]);
  put(position, slot);
}

void KeyHeap::sift_down(std::size_t position) {
  const Slot slot = heap_[position];
  for (std::size_t child = 2 * position + 1; child < heap_.size(); child = 2 * position + 1) {
    if (child + 1 < heap_.size() && less_(heap_[child + 1], heap_[child])) ++child;
    if (!less_(heap_[child], slot)) break;
    put(position, heap_[child]);
    position = child;
  }
  put(position, slot);
}

}  // namespace weir
