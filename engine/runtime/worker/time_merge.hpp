// Merges the rows of several channels by time.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/admission/input_route.hpp"

namespace weir {

/// The order is by time and then by lowest priority, and so does not depend on when rows arrive. A row is
/// taken only when no other channel's watermark allows an earlier one.
class TimeMerge {
 public:
  /// How far one channel has been read.
  struct Cursor {
    InputChannel* input;
    /// If there is no batch, the watermark stands in for the next row's time.
    Channel::Poll poll = {};
    std::size_t next = 0;

    const Batch::Entry& entry() const { return poll.batch->entries()[next]; }
    Nanos time() const { return poll.batch ? entry().time : poll.watermark; }
  };

  void add(InputChannel& input) { cursors_.push_back({&input}); }
  bool empty() const { return cursors_.empty(); }
  const Cursor& first() const { return cursors_.front(); }

  /// Polls each channel whose cursor has no batch.
  void refresh() {
    for (Cursor& cursor : cursors_) {
      if (!cursor.poll.batch) cursor.poll = cursor.input->channel->receive();
    }
    std::ranges::make_heap(cursors_, comes_later);
  }

  /// Moves past the first row. Returns false if its batch is used up, and `refresh` must then be called next.
  bool advance() {
    if (first().next + 1 == first().poll.batch->entries().size()) {
      Cursor& cursor = cursors_.front();
      cursor.next = 0;
      cursor.input->channel->release(std::move(cursor.poll.batch));
      return false;
    }
    if (cursors_.size() == 1) return ++cursors_.front().next, true;
    std::ranges::pop_heap(cursors_, comes_later);
    ++cursors_.back().next;
    std::ranges::push_heap(cursors_, comes_later);
    return true;
  }

  template <class Condition>
  void remove_if(const Condition& holds) {
    std::erase_if(cursors_, holds);
    std::ranges::make_heap(cursors_, comes_later);
  }

  Cursor take_first() {
    std::ranges::pop_heap(cursors_, comes_later);
    Cursor cursor = std::move(cursors_.back());
    cursors_.pop_back();
    return cursor;
  }

 private:
  static constexpr auto comes_later = [](const Cursor& a, const Cursor& b) {
    return std::pair(a.time(), a.input->priority) > std::pair(b.time(), b.input->priority);
  };

  std::vector<Cursor> cursors_;
};

}  // namespace weir
