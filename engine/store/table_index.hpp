// A secondary hash index on a StoredTable.
#pragma once

#include "base/memory/give_back.hpp"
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
        values_(key_.layout(), sizeof(Matches), context.pool),
        on_clear_(context.pool, [this] { give_back(links_); }) {}

  const lower::KeyLayout& key_layout() const { return key_.layout(); }
  const KeyTable& values() const { return values_; }
  void add_matches(const KeyWord* key, std::vector<Slot>& rows) const;
  /// Returns one of the matching rows, or KeyTable::kAbsent.
  Slot any_match(const KeyWord* key) const;

  /// Emits a lookup, and returns the slot of the only matching row. Otherwise the code jumps to one of the
  /// labels.
  ir::Int emit_only_match(lower::Emitter& code, const std::vector<lower::Scalar>& values, ir::Label none,
                          ir::Label several) const;

  void on_change(Slot slot, const std::byte* old_row, const std::byte* new_row) override;

 private:
  struct Links {
    Slot value = KeyTable::kAbsent;
    Slot previous = KeyTable::kAbsent;
    Slot next = KeyTable::kAbsent;
  };

  struct Matches {
    Slot first;
    std::uint32_t count;
  };

  Slot first_of(Slot value) const { return reinterpret_cast<const Matches*>(values_.payload(value))->first; }
  Matches& matches_of(Slot value) { return *reinterpret_cast<Matches*>(values_.payload(value)); }
  void link(Slot row, const KeyWord* key, Slot value);
  void unlink(Slot row);

  RowKey key_;
  KeyTable values_;
  /// The list links of each row, indexed by the row's slot in the table.
  std::vector<Links> links_;
  Pool::OnClear on_clear_;
};

}  // namespace weir
