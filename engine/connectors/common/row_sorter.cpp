#include "connectors/common/row_sorter.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "runtime/channel/entry_copy.hpp"
#include "weir/error.hpp"

namespace weir {

void RowSorter::add(const Batch& batch, const std::string& name) {
  for (const Batch::Entry& entry : batch.entries()) {
    if (entry.rejection != nullptr) {
      add_copy(entry, layout_, rejected_);
    } else {
      rows_.push_back({entry.time, kept_row(layout_, entry.row, bytes_)});
    }
  }
  if (bytes_.used() + rejected_.bytes() + rows_.size() * sizeof(Row) <= max_bytes_) return;
  rows_.clear();
  rejected_.clear();
  throw Error(
      fmt::format("{}: its rows take more than {}, which is the limit of sort\n  hint: sort it beforehand",
                  name, size_text(max_bytes_)));
}

bool RowSorter::emit_into(Batch& batch) {
  if (!std::exchange(is_sorted_, true)) {
    if (order_ == RowOrder::Reversed) std::ranges::reverse(rows_);
    if (order_ == RowOrder::ByTime) std::ranges::stable_sort(rows_, {}, &Row::time);
  }
  while (rejected_emitted_ < rejected_.entries().size() && !batch.is_full())
    add_copy(rejected_.entries()[rejected_emitted_++], layout_, batch);
  for (; !rows_.empty() && !batch.is_full(); rows_.pop_front())
    add_copy({rows_.front().bytes, rows_.front().time}, layout_, batch);
  return batch.is_full();
}

}  // namespace weir
