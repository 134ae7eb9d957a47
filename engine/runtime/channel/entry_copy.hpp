// Copies an entry from one batch to another.
#pragma once

#include "runtime/channel/batch.hpp"
#include "schema/row_copy.hpp"

namespace weir {

/// Adds a deep copy of `entry` to `batch`.
inline void add_copy(Batch::Entry entry, const RowLayout& layout, Batch& batch) {
  if (entry.is_control_message) return batch.add_control_message(control_message_in(entry));
  entry.row = kept_row(layout, entry.row, batch.arena());
  if (entry.origin != nullptr) entry.origin = batch.keep(*entry.origin);
  if (entry.rejection != nullptr) entry.rejection = batch.keep(*entry.rejection);
  batch.add(entry);
}

}  // namespace weir
