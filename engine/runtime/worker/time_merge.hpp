// Merges the rows of several channels by time.
#pragma once

#include <algorithm>
#include <deque>
#include <span>
#include <vector>

#include "runtime/worker/ingress.hpp"

namespace weir {

/// An input channel, with what its worker keeps about it.
struct OpenInput : InputChannel {
  /// One for each route.
  std::deque<Ingress> ingresses = {};
  /// Breaks ties between rows with the same time: the lowest goes first.
  std::uint32_t priority = 0;
};

/// The order is by time and then by lowest priority, and so does not depend on when rows arrive. A row is
/// taken only when no other channel's watermark allows an earlier one.
class TimeMerge {
 public:
  /// How far one channel has been read.
  struct Cursor {
    OpenInput* input;
    /// If there is no batch, the watermark stands in for the next row's time.
    Channel::Poll poll = {};
    std::size_t next = 0;

    const Batch::Entry& entry() const { return poll.batch->entries()[next]; }
    Nanos time() const { return poll.batch ? entry().time : poll.watermark; }
  };

  void add(OpenInput& input) { cursors_.push_back({&input}); }
  bool empty() const { return cursors_.empty(); }
  const Cursor& first() const { return cursors_.front(); }

  /// Polls each channel whose cursor has no batch.
  void refresh() {
    for (Cursor& cursor : cursors_) {
      if (!cursor.poll.batch) cursor.poll = cursor.input->channel->receive();
    }
    std::ranges::make_heap(cursors_, comes_later);
  }

  /// The rows that are next: those of the first cursor that come before any other cursor's row. There is at
  /// least one.
  std::span<const InputRow> next_rows() const {
    const std::span rest = std::span(first().poll.batch->entries()).subspan(first().next);
    if (cursors_.size() == 1) return rest;
    // The runner-up of a binary heap is a child of its root.
    const Cursor& second =
        cursors_.size() > 2 && comes_later(cursors_[1], cursors_[2]) ? cursors_[2] : cursors_[1];
    const std::pair limit(second.time(), second.input->priority);
    const auto is_later = [&](const InputRow& row) {
      return std::pair(row.time, first().input->priority) > limit;
    };
    return {rest.begin(), std::find_if(rest.begin() + 1, rest.end(), is_later)};
  }

  /// Moves past that many rows of the first cursor. Returns false if its batch is used up, and `refresh` must
  /// then be called next.
  bool advance(std::size_t rows) {
    if (first().next + rows == first().poll.batch->entries().size()) {
      Cursor& cursor = cursors_.front();
      cursor.next = 0;
      cursor.input->channel->release(std::move(cursor.poll.batch));
      return false;
    }

    std::ranges::pop_heap(cursors_, comes_later);
    cursors_.back().next += rows;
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
