// A set of rows copied from a table, or collected as the result of a query.
#pragma once

#include "base/memory/budget.hpp"
#include "store/stored_table.hpp"

namespace weir::server {

/// A RowSet owns the memory of its rows, so it can be handed to any thread.
class RowSet final : public RowReceiver {
 public:
  /// Rows after the first `max_rows` are dropped.
  explicit RowSet(RowLayout layout, std::size_t max_rows = SIZE_MAX)
      : layout_(std::move(layout)), max_rows_(max_rows) {}

  const RowLayout& layout() const { return layout_; }
  const std::vector<const std::byte*>& rows() const { return rows_; }

  void receive(const std::byte* row) override {
    if (rows_.size() < max_rows_) rows_.push_back(kept_row(layout_, row, bytes_));
  }
  void copy(const StoredTable& table, const std::vector<Slot>& slots) {
    key_ = table.declaration().key;
    rows_.reserve(slots.size());
    for (const Slot slot : slots) receive(table.row(slot));
  }
  /// Sorts the rows of a copied table by its key. This is separate from `copy`, so that the project does not
  /// wait for the sort.
  void sort_by_key() {
    std::ranges::sort(rows_, [this](const std::byte* a, const std::byte* b) {
      Budget::check();
      return has_lower_key(layout_, key_, a, b);
    });
  }

 private:
  RowLayout layout_;
  std::size_t max_rows_;
  std::vector<std::size_t> key_;
  Arena bytes_;
  std::vector<const std::byte*> rows_;
};

}  // namespace weir::server
