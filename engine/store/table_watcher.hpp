#pragma once

#include "store/key_table.hpp"

namespace weir {

class TableWatcher {
 public:
  /// For every commit, before the next. The old row is null for an insert, and the new one for a removal.
  /// Both are borrowed, and the table is in the middle of the change, so it must not be used.
  virtual void on_change(Slot slot, const std::byte* old_row, const std::byte* new_row) = 0;

 protected:
  ~TableWatcher() = default;
};

}  // namespace weir
