#pragma once

#include <deque>

#include "connectors/common/text_settings.hpp"
#include "runtime/channel/batch.hpp"

namespace weir {

/// Holds all the rows of a text, to give them in another order.
class RowSorter {
 public:
  RowSorter(RowLayout layout, RowOrder order, std::size_t max_bytes)
      : layout_(std::move(layout)), order_(order), most_bytes_(max_bytes) {}

  /// Throws an Error that names `name` if they are too many.
  void take(const Batch& batch, const std::string& name);
  /// After the last `take`. Gives false once there are no more, and true if the batch is full first.
  bool give(Batch& batch);

 private:
  struct Row {
    Nanos time;
    const std::byte* bytes;
  };

  RowLayout layout_;
  RowOrder order_;
  std::size_t most_bytes_;
  Arena bytes_;
  std::deque<Row> rows_;
  Batch rejected_{0};
  std::size_t rejected_given_ = 0;
  bool is_sorted_ = false;
};

}  // namespace weir
