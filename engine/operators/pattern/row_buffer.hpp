// The rows that a pattern keeps of one key. A position counts that key's rows from 0.
#pragma once

#include <algorithm>

#include "base/time/nanos.hpp"
#include "plan/row_pattern.hpp"
#include "schema/row_copy.hpp"

namespace weir {

/// Stands in place of a match's end position when there is no match.
constexpr std::int64_t kNoMatch = -1;

struct AttemptGroup;

/// The header of each stored row: the attempt at a match that begins with that row.
struct Attempt {
  static constexpr std::int64_t kNone = -1;

  Nanos time;
  /// The row's sequence number among the rows of all keys.
  std::int64_t number;
  /// The position after the attempt's best match. While the attempt is in a group, the group may know a
  /// better one.
  std::int64_t end = kNoMatch;
  /// Null unless a later row could still change its outcome.
  AttemptGroup* group = nullptr;
  std::int64_t previous_member = kNone;
  std::int64_t next_member = kNone;
  /// How many matches the group had found before this attempt joined it.
  std::int64_t matches_before = 0;
  /// The number of the transition that this row made. While the DFA runs the key, it replaces `end` and the
  /// group's fields.
  std::uint32_t transition = 0;
};

/// A ring buffer of one key's rows, allocated from a pool.
class PatternRows {
 public:
  PatternRows(std::size_t row_size, std::int64_t first) : row_size_(row_size), first_(first), end_(first) {}

  std::int64_t first() const { return first_; }
  std::int64_t end() const { return end_; }
  std::byte* operator[](std::int64_t position) const {
    return block_ + (position & (capacity_ - 1)) * row_size_;
  }
  Attempt& attempt(std::int64_t position) const { return *reinterpret_cast<Attempt*>((*this)[position]); }

  /// Invalidates all pointers to the rows.
  void push(const RowLayout& layout, const std::byte* row, const Attempt& attempt, Pool& pool) {
    if (end_ - first_ == capacity_) move_to(std::max(kMinCapacity, 2 * capacity_), pool);
    std::byte* const place = (*this)[end_++];
    copy_words(place, row, row_size_);
    keep_strings(layout, place, pool);
    new (place) Attempt(attempt);
  }

  void pop_newest(const RowLayout& layout, Pool& pool) { release_strings(layout, (*this)[--end_], pool); }

  void drop_before(std::int64_t position, const RowLayout& layout, Pool& pool) {
    for (; first_ < position; ++first_) release_strings(layout, (*this)[first_], pool);
    if (capacity_ > kMinCapacity && 8 * (end_ - first_) <= capacity_)
      move_to(std::max(kMinCapacity,
                       static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(2 * (end_ - first_)))),
              pool);
  }

  void release(const RowLayout& layout, Pool& pool) {
    drop_before(end_, layout, pool);
    if (capacity_ != 0) pool.release(block_, capacity_ * row_size_);
  }

 private:
  static constexpr std::int64_t kMinCapacity = 4;

  void move_to(std::int64_t capacity, Pool& pool) {
    const PatternRows old = *this;
    capacity_ = capacity;
    block_ = pool.allocate(capacity * row_size_);
    for (std::int64_t position = first_; position < end_; ++position)
      std::memcpy((*this)[position], old[position], row_size_);
    if (old.capacity_ != 0) pool.release(old.block_, old.capacity_ * row_size_);
  }

  std::byte* block_ = nullptr;
  std::size_t row_size_;
  std::int64_t capacity_ = 0;
  std::int64_t first_;
  std::int64_t end_;
};

/// What an attempt can see of its key's rows.
struct VisibleRows {
  const PatternRows& rows;
  std::int64_t end;
  /// Whether the attempt will see no more rows, and whether that is because the key has no more.
  bool is_closed = false;
  bool is_partition_end = false;
  std::int64_t match_number = 0;

  bool has(std::int64_t position) const { return position >= rows.first() && position < end; }
  bool awaits(std::int64_t position) const { return position >= end && !is_closed; }
};

/// The layout of the values that the pattern stores of a row, after `header_size` bytes. All may be NULL.
inline RowLayout held_layout(const plan::RowPattern& pattern, const RowLayout& input,
                             std::size_t header_size) {
  Schema schema;
  for (const plan::Expr& value : pattern.held) {
    const bool is_column = value->kind == plan::Expression::Kind::Input;
    schema.push_back({is_column                   ? input[value->index].name
                      : value->type == Type::Bool ? "is_row"
                                                  : "now()",
                      value->type});
  }
  return RowLayout(schema, header_size);
}

}  // namespace weir
