// A FIFO queue that owns copies of rows, each with a time, and can be saved and restored.
#pragma once

#include "operators/core/entry_queue.hpp"
#include "operators/core/state_io.hpp"
#include "schema/row_copy.hpp"

namespace weir {

class RowQueue {
 public:
  RowQueue(RowLayout layout, Pool& pool)
      : layout_(std::move(layout)), pool_(pool), entries_(sizeof(Nanos) + layout_.size(), pool) {}

  bool empty() const { return entries_.empty(); }
  Nanos front_time() const { return Place{}.load<Nanos>(entries_.front()); }
  const std::byte* front() const { return entries_.front() + sizeof(Nanos); }

  /// Whether a row of that time or earlier follows the front one.
  bool has_second_by(Nanos time) const {
    const std::byte* const second = entries_.second();
    return second != nullptr && Place{}.load<Nanos>(second) <= time;
  }

  void push(Nanos time, const std::byte* row) {
    std::byte* const entry = entries_.spare();
    Place{}.store(entry, time);
    copy_words(entry + sizeof(Nanos), row, layout_.size());
    keep_strings(layout_, entry + sizeof(Nanos), pool_);
    entries_.push();
  }

  void pop() {
    release_strings(layout_, front(), pool_);
    entries_.pop();
  }

  void save(const StateWriter& state, const std::string& role) const {
    StateRows rows = state.add(role, concatenated(layout_.schema(), {{"time", Type::Timestamp}}));
    entries_.for_each([&](const std::byte* entry) {
      rows.add(RowPart(layout_, entry + sizeof(Nanos)), Place{}.load<Nanos>(entry));
    });
  }

  void restore(const StateReader& state, const std::string& role) {
    std::vector<std::byte> bytes(layout_.size());
    for (const StateRow& row : state.rows(role)) {
      layout_.write(bytes.data(), row);
      push(integer_at(row, row.size() - 1), bytes.data());
    }
  }

 private:
  RowLayout layout_;
  Pool& pool_;
  EntryQueue entries_;
};

}  // namespace weir
