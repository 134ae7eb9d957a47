#include "connectors/common/row_sorter.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/value/value_text.hpp"
#include "runtime/channel/entry_copy.hpp"
#include "weir/error.hpp"

namespace weir {

RowOrder row_order_of(const ConnectorRequest& request) {
  const Setting* sort = request.settings.find("sort");
  if (sort == nullptr) return RowOrder::AsWritten;
  const auto flag = parse_bool(sort->text);
  if (!flag) sort->one_of({"true", "false", "reverse"});
  if (flag == false) return RowOrder::AsWritten;
  if (request.carrier != Carrier::File && request.carrier != Carrier::Request)
    fail_at(sort->where, "a live source has no end, and so cannot be sorted",
            "max_delay sorts rows as they come");
  if (flag && !request.time_column && !request.preview.gives_times()) {
    fail_at(sort->where, "'sort' goes by the stream's TIME column, and this stream has none",
            R"(declare one, or read the rows from the last to the first with sort = "reverse")");
  }
  return flag ? RowOrder::ByTime : RowOrder::Reversed;
}

RowSorter::RowSorter(const ConnectorRequest& request, std::size_t max_bytes)
    : layout_(request.layout),
      order_(row_order_of(request)),
      max_bytes_(max_bytes),
      handle_(BatchState::handle(request.layout, request.time_column)),
      preview_(request.preview) {}

bool RowSorter::take(const std::function<bool(RowBatch&)>& decode, const std::string& name) {
  unsorted_.clear();
  BatchState::of(handle_).source = name;
  bool result = false;
  try {
    result = decode(point(handle_, unsorted_));
  } catch (const Error&) {
    keep_rows(name);
    throw;
  }
  keep_rows(name);
  return result;
}

// A row for which its input computes no time stays behind the row before it.
Nanos RowSorter::time_of(const Batch::Entry& entry) {
  if (entry.time != kNoTime || !preview_.gives_times()) return entry.time;
  const Nanos time = preview_.time_of(entry.row).value_or(kNoTime);
  return time != kNoTime || rows_.empty() || order_ != RowOrder::ByTime ? time : rows_.back().time;
}

void RowSorter::keep_rows(const std::string& name) {
  for (const Batch::Entry& entry : unsorted_.entries()) {
    check_ = std::max(check_, entry.check);
    if (entry.rejection != nullptr) {
      add_copy(entry, layout_, rejected_);
    } else {
      rows_.push_back({time_of(entry), kept_row(layout_, entry.row, bytes_)});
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
    add_copy({.row = rows_.front().bytes, .time = rows_.front().time, .check = check_}, layout_, batch);
  if (batch.is_full()) return true;
  bytes_.reset();
  rejected_.clear();
  rejected_emitted_ = 0;
  return is_sorted_ = false;
}

}  // namespace weir
