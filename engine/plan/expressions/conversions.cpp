#include "plan/expressions/conversions.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/value/interval_text.hpp"
#include "formats/value/value_text.hpp"
#include "plan/expressions/decimal_typing.hpp"
#include "plan/expressions/nested_typing.hpp"
#include "plan/expressions/wall_times.hpp"
#include "schema/constraints.hpp"
#include "schema/widening.hpp"
#include "syntax/literal_parser.hpp"

namespace weir::plan {
namespace {

using Kind = Expression::Kind;

std::optional<Int128> rescaled(const Expr& number, const Type& decimal) {
  const auto* integer = std::get_if<std::int64_t>(&number->value);
  Int128 units = integer != nullptr ? *integer : std::get<DecimalValue>(number->value).units;
  const int shift = decimal.scale() - number->type.scale();
  if (shift < 0 && units % kPowersOfTen[-shift] != 0) return std::nullopt;
  if (shift < 0) units /= kPowersOfTen[-shift];
  if (shift > 0 && __builtin_mul_overflow(units, kPowersOfTen[shift], &units)) return std::nullopt;
  return has_at_most_digits(decimal.precision(), units) ? std::optional(units) : std::nullopt;
}

bool is_folded(const Expr& value, const Type& type) {
  if (value->kind != Kind::Literal) return false;
  return is_null(value->value) ||
         !(type.is_nested() || (type == Type::Double && value->type == Type::Decimal));
}

/// Returns the literal converted to `type`, or null if it does not fit.
Expr widened_literal(const Expr& from, const Type& type) {
  Expression result{.type = type, .where = from->where, .value = from->value};
  if (type == Type::Double) result.exact = from->type == Type::Double ? from->exact : from;
  if (is_null(from->value)) return make(std::move(result));
  if (type == Type::Double && from->type.is_integer())
    result.value = static_cast<double>(std::get<std::int64_t>(from->value));
  if (type.limit() != 0 && !has_at_most_characters(type.limit(), std::get<std::string>(from->value)))
    return nullptr;
  if (type == Type::Decimal) {
    const auto units = rescaled(from, type);
    if (!units) return nullptr;
    result.value = DecimalValue{*units};
  }
  return make(std::move(result));
}

bool is_time_type(const Type& type) { return type == Type::Timestamp || type == Type::Interval; }

bool needs_no_work(const Expr& value, const Type& type) {
  return value->type == type && always_fits(value->type, type);
}

/// Rebuilds `value` with exact numbers in place of its double literals. Returns null if that is not possible,
/// as when a double comes from a column.
Expr exact_form(const Expr& value) {
  if (!value->type.contains(Type::Double)) return value;
  if (value->kind != Kind::Call) return value->exact;
  const Function function = value->function;
  if (function == Function::Fit && value->arguments.size() == 1) return exact_form(value->arguments.front());
  const bool is_choice = function == Function::Case || function == Function::Coalesce ||
                         function == Function::Least || function == Function::Greatest;
  if (!is_choice && function != Function::MakeList && function != Function::MakeTuple &&
      (!is_exact_on_decimals(function) || function == Function::Round))
    return nullptr;

  std::vector<Expr> arguments = value->arguments;
  std::vector<Expr*> results;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (function == Function::Case && i % 2 == 0 && i + 1 != arguments.size()) continue;
    const Expr exact = exact_form(arguments[i]);
    if (!exact && function != Function::MakeTuple) return nullptr;
    if (exact) arguments[i] = exact;
    results.push_back(&arguments[i]);
  }
  if (function == Function::MakeTuple)
    return tuple_of(value->where, field_names(value->type.members()), arguments);
  if (function == Function::MakeList) return list_of(value->where, arguments);
  if (!is_choice) return decimal_arithmetic(value->where, function, arguments);
  const Type type = unify(results, "the values");
  return call(value->where, function, type, arguments);
}

}  // namespace

Expr widened(const Expr& value, const Type& type) {
  if (needs_no_work(value, type)) return value;
  Expr folded = is_folded(value, type) ? widened_literal(value, type) : nullptr;
  return folded ? folded : call(value->where, Function::Fit, type, {value});
}

Expr exact_if_decimal(const Expr& value, const Type& other) {
  Expr exact = other.contains(Type::Decimal) ? exact_form(value) : nullptr;
  return exact ? exact : value;
}

const std::string* literal_text(const Expr& value) {
  return value->kind == Kind::Literal && value->type == Type::String ? std::get_if<std::string>(&value->value)
                                                                     : nullptr;
}

Expr time_spelled_by(const Expr& value, const Type& type) {
  if (literal_text(value) == nullptr || !is_time_type(type)) return nullptr;
  const std::string_view text = trimmed(*literal_text(value));
  if (type == Type::Timestamp) {
    const auto time = parse_iso_time(text);
    if (!time) return nullptr;
    return make({.type = type,
                 .where = value->where,
                 .value = *time,
                 .time_kind = syntax::has_utc_offset(text) ? TimeKind::Instant : TimeKind::WallTime});
  }
  // A bare number is refused, or `time - '20240102'` would subtract that many seconds.
  const auto interval = parse_double(text) ? std::nullopt : parse_sql_interval(text);
  return interval && interval->months == 0 ? literal(value->where, type, interval->nanos) : nullptr;
}

Expr time_if_text(const Expr& value, const Type& type) {
  if (literal_text(value) == nullptr || !is_time_type(type)) return value;
  if (Expr time = time_spelled_by(value, type)) return time;
  const std::string text = excerpt(*literal_text(value));
  if (type == Type::Timestamp) {
    fail_at(value->where, fmt::format("'{}' is not a timestamp", text),
            "write it like '2024-01-02 14:30:00'; to compare a time of day, take time::time");
  }
  fail_at(value->where, fmt::format("'{}' is not an interval", text),
          "write it like '90 seconds' or '09:30', with units from nanoseconds to weeks");
}

Type unify(const std::vector<Expr*>& values, std::string_view what) {
  const auto time =
      std::ranges::find_if(values, [](const Expr* value) { return is_time_type((*value)->type); });
  const Type time_type = time != values.end() ? (**time)->type : Type();
  const auto decimal =
      std::ranges::find_if(values, [](const Expr* value) { return (*value)->type.contains(Type::Decimal); });
  const Type met = decimal != values.end() ? (**decimal)->type : Type();
  // Among dates alone, text is a date too, whatever time of day it has.
  const bool has_only_dates =
      time_type == Type::Timestamp && std::ranges::all_of(values, [](const Expr* value) {
        return (*value)->type != Type::Timestamp || is_date(*value);
      });
  Type type = Type::Null;
  Expr first_typed;
  for (Expr* value : values) {
    if (has_only_dates && time_spelled_by(*value, time_type)) {
      const std::string_view day = trimmed(*literal_text(*value)).substr(0, syntax::kDateLength);
      *value = literal((*value)->where, Type::String, std::string(day));
    }
    *value = exact_if_decimal(time_if_text(*value, time_type), met);
    if (met == Type::Decimal) *value = as_narrowest_decimal(*value);
    const auto common = common_type(type, (*value)->type);
    if (!common) {
      const bool blames_first = first_typed->kind == Kind::Literal;
      fail_at((*value)->where,
              fmt::format("{} have no common type: {} and {}", what, type.name(), (*value)->type.name()),
              blames_first ? conversion_hint(first_typed, (*value)->type) : conversion_hint(*value, type));
    }
    if (type == Type::Null) first_typed = *value;
    type = *common;
  }
  for (Expr* value : values) *value = widened(*value, type);
  return type;
}

Expr as_type(const Expr& given, const Type& type, std::string_view what, const Location& declared_at) {
  const Expr value = exact_if_decimal(time_if_text(given, type), type);
  const std::string wanted = type_and_location(type, declared_at);
  if (!widens_to(value->type, type)) {
    fail_at(
        value->where,
        fmt::format("{} must be {}, but this is {}", what, wanted,
                    type_and_location(value->type, declared_at.file ? declaration_of(value) : Location{})),
        conversion_hint(value, type));
  }
  if (always_fits(value->type, type)) return widened(value, type);
  if (!is_folded(value, type)) {
    const std::string message = fmt::format("the value does not fit {}, which is {}", what, type.name());
    return call(value->where, Function::Fit, type, {value, literal(value->where, Type::String, message)});
  }
  if (Expr folded = widened_literal(value, type)) return folded;
  fail_at(value->where, fmt::format("this does not fit {}, which is {}", what, wanted),
          "nothing is cut or rounded without CAST");
}

Expr as_condition(const Expr& expression, std::string_view use) {
  if (widens_to(expression->type, Type::Bool)) return widened(expression, Type::Bool);
  fail_at(expression->where, fmt::format("{} needs a bool, but this is {}", use, expression->type.name()));
}

std::string conversion_hint(const Expr& value, const Type& wanted) {
  if (wanted == Type::Timestamp && value->kind == Kind::Literal) {
    return "a timestamp is written like TIMESTAMP '2024-01-02 14:30:00'";
  }
  if (wanted == Type::Interval && value->kind == Kind::Literal)
    return "an interval is written like 10 SECONDS";
  if (wanted == Type::Interval && value->type.is_number()) return "multiply by a unit: x * 1 SECOND";
  if (value->type == Type::Interval && wanted.is_number()) return "divide by a unit: x / 1 SECOND";
  return can_cast(value->type, wanted) ? fmt::format("convert it with CAST(... AS {})", wanted.name()) : "";
}

}  // namespace weir::plan
