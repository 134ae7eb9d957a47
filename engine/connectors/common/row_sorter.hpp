// Buffers all the rows of a text in memory, to emit them sorted by time or reversed (the key `sort`).
#pragma once

#include <deque>

#include "connectors/common/text_settings.hpp"
#include "runtime/channel/batch.hpp"

namespace weir {

class RowSorter {
 public:
  RowSorter(RowLayout layout, RowOrder order, std::size_t max_bytes)
      : layout_(std::move(layout)), order_(order), max_bytes_(max_bytes) {}

  /// Copies the batch's rows. Throws an Error that mentions `name` once the rows take more than `max_bytes`.
  void add(const Batch& batch, const std::string& name);
  /// Fills the batch, with rejected rows first. Call this after the last `add`. Returns true if the batch is
  /// full, and false once no rows are left.
  bool emit_into(Batch& batch);

 private:
  struct Row {
    Nanos time;
    const std::byte* bytes;
  };

  RowLayout layout_;
  RowOrder order_;
  std::size_t max_bytes_;
  Arena bytes_;
  std::deque<Row> rows_;
  Batch rejected_{0};
  std::size_t rejected_emitted_ = 0;
  bool is_sorted_ = false;
};

}  // namespace weir
