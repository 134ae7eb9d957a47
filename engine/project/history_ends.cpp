#include "project/history_ends.hpp"

#include <fmt/core.h>

#include "formats/value/value_text.hpp"

namespace weir {

namespace {

// Columns go by name, and NULLs are left out, so that rows stay equal when a deploy adds a column.
std::string binary_row(const RowLayout& layout, const std::byte* row) {
  std::string bytes;
  BinaryWriter out(bytes);
  for (const Column& column : layout.columns()) {
    if (column.place.is_null(row)) continue;
    out.text(column.name);
    out.row({&column, 1}, row);
  }
  return bytes;
}

}  // namespace

void HistoryEnds::add(const std::string& input, Nanos time, const RowLayout& layout, const std::byte* row) {
  End& end = ends_[input];
  if (time > end.time) end = {time, {}};
  if (time == end.time) ++end.rows[binary_row(layout, row)];
  latest_ = std::max(latest_, time);
}

std::optional<std::string> HistoryEnds::reason_to_drop(const std::string& input, Nanos time,
                                                       const RowLayout& layout, const std::byte* row) {
  const auto found = ends_.find(input);
  if (found == ends_.end() || time > found->second.time) return std::nullopt;
  End& end = found->second;
  if (time < end.time)
    return fmt::format("its time, {}, is before the end of the warm-up, {}", timestamp_text(time),
                       timestamp_text(end.time));
  const auto equal = end.rows.find(binary_row(layout, row));
  if (equal == end.rows.end() || equal->second == 0) return std::nullopt;
  --equal->second;
  return "the warm-up has had the same row";
}

std::optional<std::string> HistoryEnds::reason_to_drop_history(Nanos time) const {
  if (time > live_until_) return std::nullopt;
  return fmt::format("it is history of {}, and the project has been live until {}", timestamp_text(time),
                     timestamp_text(live_until_));
}

void HistoryEnds::save(const StateWriter& state) const {
  state.add("live", {{"until", Type::Timestamp}}).add(live_until_);
  StateRows rows = state.add(
      "ends",
      {{"input", Type::String}, {"time", Type::Timestamp}, {"row", Type::Blob}, {"count", Type::Long}});
  for (const auto& [input, end] : ends_) {
    for (const auto& [row, count] : end.rows) rows.add(input, end.time, row, count);
  }
}

void HistoryEnds::restore(const StateReader& state) {
  live_until_ = integer_at(state.rows("live").front(), 0);
  for (const StateRow& row : state.rows("ends")) {
    End& end = ends_[std::get<std::string>(row[0])];
    end.time = integer_at(row, 1);
    end.rows[std::get<std::string>(row[2])] = integer_at(row, 3);
    latest_ = std::max(latest_, end.time);
  }
}

}  // namespace weir
