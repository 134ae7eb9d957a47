#pragma once

#include "runtime/channel/batch.hpp"
#include "schema/row_copy.hpp"

namespace weir {

/// Adds an entry of a source with its own copies of all that it points to.
inline void add_copy(Batch::Entry entry, const RowLayout& layout, Batch& batch) {
  if (entry.is_control_message) return batch.add_control_message(entry.control_message());
  entry.row = kept_row(layout, entry.row, batch.arena());
  if (entry.origin != nullptr) entry.origin = batch.keep(*entry.origin);
  if (entry.rejection != nullptr) entry.rejection = batch.keep(*entry.rejection);
  batch.add(entry);
}

}  // namespace weir
