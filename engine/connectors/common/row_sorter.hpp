// Buffers all the rows of an input in memory, to emit them sorted by time or reversed (the key `sort`).
#pragma once

#include <deque>

#include "runtime/channel/batch_state.hpp"
#include "runtime/channel/channel.hpp"
#include "runtime/config/connector_request.hpp"

namespace weir {

enum class RowOrder { AsWritten, ByTime, Reversed };

/// Reads the key `sort`. Throws a diagnostic for a bad value, and for an input that has no end.
RowOrder row_order_of(const ConnectorRequest& request);

class RowSorter {
 public:
  RowSorter(const ConnectorRequest& request, std::size_t max_bytes);

  /// Calls `decode` once with a batch of its own, keeps the rows, and returns what `decode` does. Throws an
  /// Error that mentions `name` once the rows take more than `max_bytes`.
  bool take(const std::function<bool(RowBatch&)>& decode, const std::string& name);
  /// Fills the batch, with rejected rows first. Call this after the last `take`. Returns true if the batch is
  /// full, and false once no rows are left, after which it can take others.
  bool emit_into(Batch& batch);

 private:
  struct Row {
    Nanos time;
    const std::byte* bytes;
  };

  Nanos time_of(const Batch::Entry& entry);
  void keep_rows(const std::string& name);

  RowLayout layout_;
  RowOrder order_;
  std::size_t max_bytes_;
  Batch unsorted_{ChannelSize{}.batch_rows};
  RowBatch handle_;
  RowPreview preview_;

  Arena bytes_;
  std::deque<Row> rows_;
  ConstraintCheck check_ = ConstraintCheck::Skip;
  Batch rejected_{0};
  std::size_t rejected_emitted_ = 0;
  bool is_sorted_ = false;
};

}  // namespace weir
