// The interface for observing changes to a StoredTable.
#pragma once

#include "store/key_table.hpp"

namespace weir {

class TableWatcher {
 public:
  /// Called for each commit, in order. `old_row` is null for an insert, and `new_row` for a removal. Both are
  /// borrowed. The table is in the middle of the change, so the watcher must not use it.
  virtual void on_change(Slot slot, const std::byte* old_row, const std::byte* new_row) = 0;

 protected:
  ~TableWatcher() = default;
};

}  // namespace weir
