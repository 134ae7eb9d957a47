// A secondary hash index on a StoredTable.
#pragma once

#include "store/row_key.hpp"
#include "store/table_watcher.hpp"

namespace weir {

/// Finds a table's rows by columns other than its key. The rows with one value form a linked list, in no
/// particular order. A row with NULL or NaN in an indexed column equals nothing, and is left out.
class TableIndex final : public TableWatcher {
 public:
  TableIndex(const std::vector<plan::Expr>& columns, const RowLayout& rows, KernelContext& context,
             ir::Backend& backend)
      : key_(columns, lower::KeyLayout::Use::Join, rows, context, backend),
        values_(key_.layout(), sizeof(Slot), context.pool) {}

  const lower::KeyLayout& key_layout() const { return key_.layout(); }
  void add_matches(const KeyWord* key, std::vector<Slot>& rows) const;

  void on_change(Slot slot, const std::byte* old_row, const std::byte* new_row) override;

 private:
  struct Links {
    Slot value = KeyTable::kAbsent;
    Slot previous = KeyTable::kAbsent;
    Slot next = KeyTable::kAbsent;
  };

  Slot first_of(Slot value) const { return Place{}.load<Slot>(values_.payload(value)); }
  void set_first(Slot value, Slot row) { Place{}.store(values_.payload(value), row); }
  void link(Slot row, const KeyWord* key, Slot value);
  void unlink(Slot row);

  RowKey key_;
  KeyTable values_;
  /// The list links of each row, indexed by the row's slot in the table.
  std::vector<Links> links_;
};

}  // namespace weir
