#pragma once

#include "store/stored_table.hpp"

namespace weir::server {

/// Copies of rows, which any thread may then have.
class RowSet final : public RowReceiver {
 public:
  explicit RowSet(RowLayout layout) : layout_(std::move(layout)) {}

  const RowLayout& layout() const { return layout_; }
  const std::vector<const std::byte*>& rows() const { return rows_; }

  void receive(const std::byte* row) override { rows_.push_back(kept_row(layout_, row, bytes_)); }
  /// The first ones, in the order of their keys.
  void copy_table(const StoredTable& table, std::size_t most = SIZE_MAX) {
    std::vector<Slot> slots;
    table.find_all(slots);
    slots.resize(std::min(slots.size(), most));
    for (const Slot slot : slots) receive(table.row(slot));
  }

 private:
  RowLayout layout_;
  Arena bytes_;
  std::vector<const std::byte*> rows_;
};

}  // namespace weir::server
