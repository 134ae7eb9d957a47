// A FIFO queue of fixed-size entries, stored in a linked list of pages from a pool.
#pragma once

#include <algorithm>
#include <vector>

#include "base/memory/pool.hpp"

namespace weir {

/// Entries never move, so they may point to each other.
class EntryQueue {
 public:
  /// A page's entries are followed by a pointer to the next page.
  struct Cursor {
    std::byte* entry;
    std::byte* page_end;
  };

  EntryQueue(std::size_t entry_size, Pool& pool)
      : entry_size_(entry_size),
        page_size_(std::bit_ceil(std::max(kMinPageSize, entry_size * 16))),
        entries_size_((page_size_ - sizeof(std::byte*)) / entry_size * entry_size),
        pool_(pool),
        front_(cursor_at(pool.allocate(page_size_))),
        spare_(front_) {}

  bool empty() const { return front_.entry == spare_.entry; }
  std::byte* front() const { return front_.entry; }
  /// The entry after the front one, or null.
  const std::byte* second() const {
    Cursor cursor = front_;
    step(cursor);
    return cursor.entry == spare_.entry ? nullptr : cursor.entry;
  }
  /// The memory of the entry that `push` will add.
  std::byte* spare() const { return spare_.entry; }

  // Kernels use the cursors to push and pop within a page.
  const Cursor& front_cursor() const { return front_; }
  const Cursor& spare_cursor() const { return spare_; }
  std::size_t entry_size() const { return entry_size_; }

  void push() {
    spare_.entry += entry_size_;
    if (spare_.entry != spare_.page_end) return;
    std::byte* page = pool_.allocate(page_size_);
    std::memcpy(spare_.page_end, static_cast<const void*>(&page), sizeof page);
    spare_ = cursor_at(page);
  }

  void pop() {
    std::byte* page_end = front_.page_end;
    if (step(front_)) pool_.release(page_end - entries_size_, page_size_);
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Cursor at = front_; at.entry != spare_.entry; step(at)) visit(at.entry);
  }

  /// Returns the entries from the first that `is_in_tail` on. That must hold for all the later ones too, so
  /// that whole pages can be skipped.
  template <class Test>
  std::vector<std::byte*> tail(const Test& is_in_tail) const {
    Cursor at = front_;
    while (at.page_end != spare_.page_end && !is_in_tail(at.page_end - entry_size_)) {
      at.entry = at.page_end - entry_size_;
      step(at);
    }
    std::vector<std::byte*> entries;
    for (; at.entry != spare_.entry; step(at)) {
      if (is_in_tail(at.entry)) entries.push_back(at.entry);
    }
    return entries;
  }

 private:
  static constexpr std::size_t kMinPageSize = std::size_t{16} * 1024;

  Cursor cursor_at(std::byte* page) const { return {page, page + entries_size_}; }

  /// Advances the cursor, and returns whether it has moved to the next page.
  bool step(Cursor& cursor) const {
    cursor.entry += entry_size_;
    if (cursor.entry != cursor.page_end) return false;
    std::byte* page = nullptr;
    std::memcpy(static_cast<void*>(&page), cursor.page_end, sizeof page);
    cursor = cursor_at(page);
    return true;
  }

  std::size_t entry_size_;
  std::size_t page_size_;
  std::size_t entries_size_;
  Pool& pool_;
  Cursor front_;
  Cursor spare_;
  Pool::OnClear on_clear_{pool_, [this] { front_ = spare_ = cursor_at(pool_.allocate(page_size_)); }};
};

}  // namespace weir
