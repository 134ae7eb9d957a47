#include "connectors/file/rollover.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"

namespace weir {

Rollover::Rollover(FilePattern pattern, const ConnectorRequest& request) : pattern_(std::move(pattern)) {
  const Location& where = request.settings.find("file")->where;
  if (request.is_table)
    fail_at(where, "a table is written whole to one file, so that file's name cannot have a date",
            "to keep its changes by day, write a stream that selects from CHANGES of the table");
  if (const std::string_view missing = pattern_.missing_field(); !missing.empty())
    fail_at(where, fmt::format("this name would come round again, as it lacks {}", missing),
            "{date} stands for {year}-{month}-{day}");

  request.allow({"timezone"});
  if (const Setting* zone = request.settings.find("timezone")) {
    try {
      zone_ = TimeZone(zone->text);
    } catch (const Error& error) {
      fail_at(zone->where, error.what());
    }
  }
  const auto& columns = request.layout.columns();
  const auto shown =
      std::ranges::find_if(columns, [](const Column& column) { return column.type == Type::Timestamp; });
  if (shown != columns.end()) shown_time_ = shown->place;
}

Rollover::Hour Rollover::hour_of(const InputRow& row) const {
  if (row.time == kNoTime) return std::nullopt;
  // The bar that closes at midnight comes at midnight, but shows an earlier start, and belongs to the old
  // day.
  const bool shows_earlier_time =
      shown_time_ && !shown_time_->is_null(row.row) && shown_time_->load<Nanos>(row.row) < row.time;
  const Nanos time = shows_earlier_time ? row.time - 1 : row.time;
  const Nanos local = shifted(time, zone_.offset_range_at(time).offset);
  return local / kHour - (local % kHour < 0 ? 1 : 0);
}

}  // namespace weir
