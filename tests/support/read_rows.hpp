// Reads all the rows of a RowReader as lines of text.
#pragma once

#include "formats/row_reader.hpp"
#include "support/messages.hpp"
#include "support/row_text.hpp"

namespace weir::testing {

/// Returns a line for each row. The line of a rejected row ends with the reason and the row's origin.
inline Lines read_rows(RowReader& reader, const RowLayout& layout) {
  Arena arena;
  Lines rows;
  while (true) {
    while (true) {
      const PlainBlock::Rows block = reader.peek_block(PlainBlock::kMaxRows, arena);
      for (std::size_t i = 0; i < block.count; ++i)
        rows.push_back(row_text(layout, block.first + i * layout.size()));
      if (block.count != 0) {
        reader.take_block(block.count);
        continue;
      }
      const std::byte* const row = reader.next(arena);
      if (row == nullptr) break;
      rows.push_back(row_text(layout, row));
      if (reader.faults().empty()) continue;
      rows.back() += rejection_text(reader.faults().rejection()) + origin_text(reader.origin());
    }
    if (reader.at_end()) return rows;
    reader.fill();
  }
}

}  // namespace weir::testing
