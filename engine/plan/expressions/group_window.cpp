#include "plan/expressions/group_window.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::plan {
namespace {

using Syntax = ast::Expression;

constexpr std::int64_t kMaxMonths = 1200;

Periods periods_of(const Syntax& width, const ExpressionBinder& constants) {
  constexpr std::string_view kWhat = "a window's width";
  if (!width.is_operator("*") || !width.arguments.back().is_operator("n months"))
    return {constants.amount(width, Type::Interval, 1, kWhat)};
  const std::int64_t count = constants.amount(width.arguments.front(), Type::Long, 1, kWhat);
  const std::int64_t unit = std::get<std::int64_t>(width.arguments.back().value);
  if (count > kMaxMonths / unit)
    fail_at(width.where, fmt::format("a window is at most {} months", kMaxMonths));
  return {.months = count * unit};
}

TimeZone zone_called(const std::string& name, const Location& where) {
  try {
    return TimeZone(name);
  } catch (const Error& error) {
    fail_at(where, error.what());
  }
}

}  // namespace

bool is_group_window(const Syntax& item) {
  return item.kind == Syntax::Kind::Call &&
         (item.name == "tumble" || item.name == "hop" || item.name == "session");
}

Cadence cadence_of(std::span<const Syntax> arguments, const Location& where,
                   const ExpressionBinder& constants) {
  Cadence cadence{periods_of(arguments.front(), constants)};
  arguments = arguments.subspan(1);
  const auto value_of = [&](const Syntax& argument, const Type& type, std::string_view what) {
    Value value = constants.constant(argument, type, what);
    if (is_null(value)) fail_at(argument.where, fmt::format("{} must not be NULL", what));
    return value;
  };
  if (!arguments.empty() && constants.bind_constant(arguments.front())->type == Type::String) {
    const Syntax& name = arguments.front();
    cadence.zone = zone_called(std::get<std::string>(value_of(name, Type::String, "a zone")), name.where);
    arguments = arguments.subspan(1);
  }
  if (arguments.size() > 1) fail_at(where, "the width may be followed by a zone, and then by an offset");
  if (!arguments.empty())
    cadence.periods.offset = std::get<Nanos>(value_of(arguments.front(), Type::Interval, "an offset"));
  if (cadence.zone && cadence.periods.length > kDay && cadence.periods.length % kDay != 0)
    fail_at(where, "in a zone, a width is whole days or less than one");
  return cadence;
}

GroupWindow group_window(const Syntax& call, const ExpressionBinder& constants) {
  using Kind = GroupWindow::Kind;
  const std::vector<Syntax>& arguments = call.arguments;
  const auto expect = [&](bool is_right, std::string_view usage) {
    if (!is_right || call.over || call.has_filter || call.is_distinct || call.ignores_nulls ||
        !call.order.empty())
      fail_at(call.where, fmt::format("write a window as {}", usage));
  };
  const auto length = [&](std::size_t index, std::string_view what) {
    return constants.amount(arguments[index], Type::Interval, 1, what);
  };
  if (!arguments.empty() && arguments.front().kind == Syntax::Kind::Column && arguments.size() > 1)
    fail_at(arguments.front().where, "a window goes by its rows' time, and takes no column",
            "write it like TUMBLE(1 MINUTE)");
  if (call.name == "session") {
    expect(arguments.size() == 1, "SESSION(5 MINUTES)");
    return {Kind::Session, call.where, {}, length(0, "a session's gap")};
  }
  if (call.name == "hop") {
    expect(arguments.size() == 2, "HOP(10 MINUTES, 1 MINUTE), with its size and then its step");
    return {Kind::Hop, call.where, {{length(1, "a window's step")}}, length(0, "a window's size")};
  }
  expect(!arguments.empty(), "TUMBLE(1 MINUTE)");
  if (arguments[0].kind == Syntax::Kind::Column && equal_ignoring_case(arguments[0].where.text(), "ALL"))
    return {Kind::WholeRun, call.where};
  if (!arguments[0].is_operator("n rows") && !arguments[0].is_operator("n of"))
    return {Kind::Tumble, call.where, cadence_of(arguments, call.where, constants)};
  expect(arguments.size() == 1, "TUMBLE(100 ROWS) or TUMBLE(10000 OF size), with no zone or offset");
  return {Kind::Count, call.where};
}

}  // namespace weir::plan
