#include "plan/expressions/casts.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "functions/scalar/text_casts.hpp"
#include "plan/expressions/built_in_calls.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/expressions/wall_times.hpp"
#include "schema/widening.hpp"
#include "syntax/type_parser.hpp"

namespace weir::plan {
namespace {

using Syntax = ast::Expression;

Expr text_cast(const Syntax& syntax, TextCast cast, std::string_view target, const Type& result,
               const Expr& value) {
  const bool is_try = syntax.kind == Syntax::Kind::TryCast;
  return helper_call(syntax.where, fmt::format("{} to {}", is_try ? "try_cast" : "cast", target),
                     overload_of(cast, is_try), result, {value});
}

// `(json -> 'price')::double` reads a number that is in quotes too, and takes JSON's null for NULL.
Expr unquoted_if_json(const Expr& value) {
  const bool is_json =
      value->is_call(Function::Helper) && std::get<std::string>(value->value) == "json_extract";
  return is_json ? built_in_call(value->where, "json_extract_string", value->arguments) : value;
}

Expr cast_value(const Syntax& syntax, const Expr& given, const Type& type) {
  Expr value = exact_if_decimal(type == Type::String ? text_if_date(given) : unquoted_if_json(given), type);
  if (value->type == Type::String && type.is_nested())
    return text_cast(syntax, TextCast::ToTupleOrList, "nested", type, value);
  if (value->type.is_nested() && !value->type.is_capture() && type == Type::String)
    value = text_cast(syntax, TextCast::FromTupleOrList, "string", Type::String, value);
  if (!can_cast(value->type, type)) {
    fail_at(syntax.where, fmt::format("cannot cast {} to {}", value->type.name(), type.name()),
            conversion_hint(value, type));
  }
  // A cast from double to double is kept, so that a literal inside it cannot become exact later.
  if (value->type.name() == type.name() && !type.is_nested() && type != Type::Double) return value;
  return call(syntax.where, syntax.kind == Syntax::Kind::Cast ? Function::Cast : Function::TryCast, type,
              {value});
}

}  // namespace

Expr cast(const Syntax& syntax, const Expr& given, const Type& type) {
  Expr result = cast_value(syntax, given, type);
  if (type != Type::Timestamp) return result;
  const Expr spelled = time_spelled_by(given, type);
  const bool is_instant = syntax.cast_to->name == syntax::kTimestampWithZone ||
                          (spelled && spelled->time_kind == TimeKind::Instant);
  return marked_as(is_instant ? TimeKind::Instant : TimeKind::WallTime, result);
}

Expr text_if_date(const Expr& value) {
  if (value->time_kind != TimeKind::Date) return value;
  return built_in_call(value->where, "strftime",
                       {value, literal(value->where, Type::String, std::string("%Y-%m-%d"))});
}

bool is_cast_only_type(const ast::TypeForm& target) {
  const std::string name = lower_case(target.name);
  return target.shape == ast::TypeForm::Shape::Schema && target.list_levels == 0 &&
         (name == "date" || name == "time" || name == "json");
}

Expr cast_to_cast_only_type(const Syntax& syntax, const Expr& given) {
  const std::string target = lower_case(syntax.cast_to->name);
  const Location& where = syntax.where;
  const auto text = [&](const char* value) { return literal(where, Type::String, std::string(value)); };
  Expr result;
  if (widens_to(given->type, Type::String)) {
    const Expr value = widened(given, Type::String);
    if (target == "json") return text_cast(syntax, TextCast::ToJson, target, Type::String, value);
    result = target == "date"
                 ? text_cast(syntax, TextCast::ToDate, target, Type::Timestamp, unquoted_if_json(value))
                 : text_cast(syntax, TextCast::ToTime, target, Type::Interval, unquoted_if_json(value));
  } else if (given->type == Type::Timestamp && target != "json") {
    result = target == "date" ? built_in_call(where, "date_trunc", {text("day"), given})
                              : built_in_call(where, "local_time", {given, text("UTC")});
  } else if (target == "time" && given->type == Type::Interval && given->time_kind == TimeKind::WallTime) {
    result = given;
  } else {
    fail_at(where, fmt::format("cannot cast {} to {}", given->type.name(), target));
  }
  return marked_as(target == "date" ? TimeKind::Date : TimeKind::WallTime, result);
}

}  // namespace weir::plan
