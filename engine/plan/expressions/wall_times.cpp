#include "plan/expressions/wall_times.hpp"

#include <algorithm>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/expressions/built_in_calls.hpp"
#include "plan/expressions/conversions.hpp"

namespace weir::plan {
namespace {

bool is_literal_utc(const Expr& zone) {
  const std::string* name = literal_text(zone);
  return name != nullptr && equal_ignoring_case(*name, "UTC");
}

bool is_result_of(const Expr& value, std::string_view name) {
  return value->is_call(Function::Helper) && std::get<std::string>(value->value) == name;
}

// The kind of a timestamp that a function makes from values of other types.
TimeKind kind_made_by(const Expression& call) {
  const auto& name = std::get<std::string>(call.value);
  if (name.ends_with("strptime")) {
    const std::string* format = literal_text(call.arguments[1]);
    if (format == nullptr) return TimeKind::Unknown;
    const bool has_offset = lower_case(*format).find("%z") != std::string::npos;
    return !has_offset && is_literal_utc(call.arguments.back()) ? TimeKind::WallTime : TimeKind::Instant;
  }
  if (name == "make_timestamp" && call.arguments.size() > 1)
    return is_literal_utc(call.arguments.back()) ? TimeKind::WallTime : TimeKind::Instant;
  // A count since 1970 is an instant, but DuckDB takes these functions' results for wall times.
  return name == "epoch_ms" || name.starts_with("make_timestamp") ? TimeKind::Unknown : TimeKind::Instant;
}

// In `day + time_of_day`, a column that holds dates looks like any other timestamp.
bool may_add_time_of_day(const Expr& time) {
  return time->is_call(Function::Add) && std::ranges::any_of(time->arguments, [](const Expr& operand) {
           return operand->type == Type::Interval &&
                  (operand->time_kind == TimeKind::WallTime || !operand->is_made_of_literals());
         });
}

}  // namespace

TimeKind kind_of_time(const Expr& time) {
  if (time->time_kind != TimeKind::Unknown) return time->time_kind;
  // An unmarked literal is NULL or a parameter.
  if (time->kind == Expression::Kind::Literal)
    return is_null(time->value) ? TimeKind::WallTime : TimeKind::Unknown;
  // An unmarked column holds what its query left open.
  if (time->kind != Expression::Kind::Call && time->arguments.empty()) return TimeKind::Unknown;
  if (is_date(time) || is_result_of(time, "from_utc")) return TimeKind::WallTime;
  if (is_result_of(time, "to_utc")) return TimeKind::Instant;
  std::optional<TimeKind> kind;
  for (const Expr& operand : time->arguments) {
    if (operand->type == Type::Timestamp)
      kind = std::max(kind.value_or(TimeKind::WallTime), kind_of_time(operand));
  }
  if (!kind) return time->is_call(Function::Helper) ? kind_made_by(*time) : TimeKind::Instant;
  return kind == TimeKind::Instant && may_add_time_of_day(time) ? TimeKind::Unknown : *kind;
}

Expr marked_as(TimeKind kind, const Expr& time) {
  Expression marked = *time;
  marked.time_kind = kind;
  return make(std::move(marked));
}

Field filled_with(const std::vector<Expr>& values, Field column) {
  if (column.type != Type::Timestamp) return column;
  TimeKind kind = TimeKind::Date;
  for (const Expr& value : values) kind = std::max(kind, kind_of_time(value));
  if (kind != TimeKind::Instant) column.lineage = std::make_shared<const Lineage>(Lineage{{}, {}, kind});
  return column;
}

bool is_date(const Expr& value) {
  // With a zone, last_day gives the instant at which that day starts.
  return value->time_kind == TimeKind::Date ||
         (value->time_kind == TimeKind::Unknown && is_result_of(value, "last_day") &&
          is_literal_utc(value->arguments.back()));
}

Expr at_time_zone(const Location& where, const Expr& given, const Expr& zone) {
  const Expr time = as_type(given, Type::Timestamp, "the operand of AT TIME ZONE");
  // The result stays an instant, so that `t AT TIME ZONE 'UTC' AT TIME ZONE zone` is the zone's wall time.
  if (is_literal_utc(zone)) return marked_as(TimeKind::Instant, time);
  const Expr name = as_type(zone, Type::String, "a time zone");
  switch (kind_of_time(time)) {
    case TimeKind::Instant:
      return marked_as(TimeKind::WallTime, built_in_call(where, "from_utc", {time, name}));
    case TimeKind::Date:
    case TimeKind::WallTime:
      return marked_as(TimeKind::Instant, built_in_call(where, "to_utc", {time, name}));
    default:
      fail_at(
          time->where, "before AT TIME ZONE, this may be an instant or a wall time",
          "write (...)::timestamptz to get the zone's wall time at this instant, or (...)::timestamp to get "
          "the instant at which the zone's clocks show this");
  }
}

}  // namespace weir::plan
