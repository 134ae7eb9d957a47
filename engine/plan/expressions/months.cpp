#include "plan/expressions/months.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/value/interval_text.hpp"
#include "plan/expressions/built_in_calls.hpp"
#include "plan/expressions/conversions.hpp"

namespace weir::plan {
namespace {

using Syntax = ast::Expression;

/// An operand, with its months apart from the rest. One of the two may be null.
struct MonthsAndRest {
  Expr months;
  Expr rest;
};

// Reads `'1 month'` and `'1 month'::interval`.
std::optional<SqlInterval> text_with_months(const Syntax& syntax) {
  const bool is_cast = syntax.kind == Syntax::Kind::Cast && syntax.cast_to->plain == Type::Interval &&
                       syntax.cast_to->list_levels == 0;
  const Syntax& text = is_cast ? syntax.arguments.front() : syntax;
  if (text.kind != Syntax::Kind::Literal || text.type != Type::String) return std::nullopt;
  const auto interval = parse_sql_interval(trimmed(std::get<std::string>(text.value)));
  return interval && interval->months != 0 ? interval : std::nullopt;
}

bool is_sum(const Syntax& syntax) { return syntax.is_operator("+") || syntax.is_operator("-"); }

bool has_months(const Syntax& syntax) {
  if (is_sum(syntax) || syntax.is_operator("*")) return std::ranges::any_of(syntax.arguments, has_months);
  return syntax.is_operator("n months") || text_with_months(syntax);
}

// Adds or subtracts two parts, where null stands for zero.
Expr sum_of_parts(const Location& where, std::string_view sign, const Expr& a, const Expr& b) {
  if (!b) return a;
  return a ? built_in_call(where, sign, {a, b}) : built_in_call(where, sign, {b});
}

// As in DuckDB, the months are added first.
MonthsAndRest sum_with_months(const Location& where, std::string_view sign, MonthsAndRest a,
                              MonthsAndRest b) {
  const auto is_time = [](const MonthsAndRest& term) {
    return !term.months && term.rest->type != Type::Interval;
  };
  if (sign == "+" && is_time(b) && a.months) std::swap(a, b);
  if (!is_time(a) || !b.months)
    return {sum_of_parts(where, sign, a.months, b.months), sum_of_parts(where, sign, a.rest, b.rest)};
  const Expr time = time_if_text(a.rest, Type::Timestamp);
  if (time->type != Type::Timestamp && time->type != Type::Null) fail_misplaced_months(where);
  const Expr shifted =
      built_in_call(where, "add_months", {time, sum_of_parts(where, sign, nullptr, b.months)});
  return {nullptr, sum_of_parts(where, sign, shifted, b.rest)};
}

MonthsAndRest product_with_months(const Location& where, MonthsAndRest a, MonthsAndRest b) {
  if (!a.months) std::swap(a, b);
  if (b.months) fail_misplaced_months(where);
  if (a.months && !b.rest->type.is_integer() && b.rest->type != Type::Null)
    fail_at(b.rest->where, "a number of months or years must be an integer");
  const auto times = [&](const Expr& part) {
    return part ? built_in_call(where, "*", {part, b.rest}) : nullptr;
  };
  return {times(a.months), times(a.rest)};
}

MonthsAndRest split_months(const Syntax& syntax, const BindOperand& bind) {
  if (!has_months(syntax)) return {nullptr, bind(syntax)};
  const Location& where = syntax.where;
  if (syntax.is_operator("n months")) return {literal(where, Type::Long, syntax.value), nullptr};
  if (const auto text = text_with_months(syntax)) {
    return {literal(where, Type::Long, text->months),
            text->nanos == 0 ? nullptr : literal(where, Type::Interval, text->nanos)};
  }
  const MonthsAndRest a = split_months(syntax.arguments.front(), bind);
  if (syntax.arguments.size() == 1) {
    return {sum_of_parts(where, syntax.name, nullptr, a.months),
            sum_of_parts(where, syntax.name, nullptr, a.rest)};
  }
  const MonthsAndRest b = split_months(syntax.arguments.back(), bind);
  return is_sum(syntax) ? sum_with_months(where, syntax.name, a, b) : product_with_months(where, a, b);
}

Expr without_months(const MonthsAndRest& result, const Location& where) {
  if (result.months) fail_misplaced_months(where);
  return result.rest;
}

// Returns the value of a literal, or of a product of literals such as `2 YEARS`.
std::optional<std::int64_t> literal_count(const Expr& count) {
  if (!count->is_call(Function::Multiply)) {
    const auto* value =
        count->kind == Expression::Kind::Literal ? std::get_if<std::int64_t>(&count->value) : nullptr;
    return value != nullptr ? std::optional(*value) : std::nullopt;
  }
  const auto a = literal_count(count->arguments[0]);
  const auto b = literal_count(count->arguments[1]);
  std::int64_t product = 0;
  return a && b && !__builtin_mul_overflow(*a, *b, &product) ? std::optional(product) : std::nullopt;
}

Expr bucket_of_months(const Syntax& call, const BindOperand& bind) {
  static const std::map<std::int64_t, std::string> units{{1, "month"}, {3, "quarter"}, {12, "year"}};
  const MonthsAndRest width = split_months(call.arguments.front(), bind);
  if (width.rest) fail_at(call.arguments.front().where, "a width is whole months, or has no months");
  const auto count = literal_count(width.months);
  const bool is_unit = count && units.contains(*count);
  std::vector<Expr> arguments{is_unit ? literal(call.where, Type::String, units.at(*count))
                              : count ? literal(call.where, Type::Long, *count)
                                      : width.months};
  for (std::size_t i = 1; i < call.arguments.size(); ++i) arguments.push_back(bind(call.arguments[i]));
  const bool has_zone = arguments.size() == 3 && arguments[2]->type == Type::String;
  if ((arguments.size() != 2 && !has_zone) || arguments[1]->type == Type::Interval)
    fail_at(call.where, "with a width in months, time_bucket takes a timestamp and perhaps a zone");
  return built_in_call(call.where, is_unit ? "date_trunc" : "month_bucket", std::move(arguments));
}

}  // namespace

Expr bind_with_months(const Syntax& syntax, const BindOperand& bind) {
  const std::vector<Syntax>& arguments = syntax.arguments;
  if (is_sum(syntax) && has_months(syntax)) return without_months(split_months(syntax, bind), syntax.where);
  if (syntax.kind != Syntax::Kind::Call || arguments.empty()) return nullptr;
  if (syntax.name == "time_bucket" && has_months(arguments[0])) return bucket_of_months(syntax, bind);
  if (syntax.name != "date_add" || arguments.size() != 2 || !has_months(arguments[1])) return nullptr;
  const MonthsAndRest time = split_months(arguments[0], bind);
  return without_months(sum_with_months(syntax.where, "+", time, split_months(arguments[1], bind)),
                        syntax.where);
}

void fail_misplaced_months(const Location& where) {
  fail_at(where, "months and years differ in length, so no interval value holds them",
          "add them to a timestamp, or make them the width of TUMBLE, TICKS or time_bucket");
}

}  // namespace weir::plan
