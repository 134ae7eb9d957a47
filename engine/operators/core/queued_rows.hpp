// The memory of the rows that are queued for an operator's turn, and the limit on it.
#pragma once

#include "schema/row_copy.hpp"

namespace weir {

namespace plan {
struct Node;
}  // namespace plan

/// Queued rows last until the current input step is done. They are kept apart from the kernels' scratch
/// memory, so that scratch can be reused after each row.
class QueuedRows {
 public:
  /// The limit on this memory grows with `state`.
  explicit QueuedRows(const Pool& state) : state_(state) {}

  Arena& arena() { return arena_; }
  const std::byte* keep(const RowLayout& layout, const std::byte* row) {
    return copy_row_to_arena(layout, row, arena_);
  }
  /// Counts the pointers to a kept row in its readers' queues. Past the limit it throws an Error, which ends
  /// the project.
  void count_readers(std::size_t readers, const plan::Node& publisher) {
    usage_.pointer_bytes += readers * sizeof(const std::byte*);
    if (arena_.used() + usage_.pointer_bytes > usage_.next_check) [[unlikely]]
      check(publisher);
  }

  struct Usage {
    std::size_t pointer_bytes = 0;
    std::size_t next_check = kFirstCheck;
  };
  struct RewindPoint {
    Arena::RewindPoint arena;
    Usage usage;
  };
  RewindPoint rewind_point() const { return {arena_.rewind_point(), usage_}; }
  /// Frees the rows that were kept since `point`, none of which may still be queued.
  void rewind(const RewindPoint& point) {
    arena_.rewind(point.arena);
    usage_ = point.usage;
  }
  void clear() {
    if (arena_.used() != 0) rewind({});
  }

 private:
  static constexpr std::size_t kFirstCheck = std::size_t{1} << 20U;

  void check(const plan::Node& publisher);

  Arena arena_;
  Usage usage_;
  const Pool& state_;
};

}  // namespace weir
