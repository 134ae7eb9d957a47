#include "plan/expressions/decimal_typing.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "plan/expressions/conversions.hpp"
#include "schema/widening.hpp"

namespace weir::plan {
namespace {

Type capped(int precision, int scale) { return Type::decimal(std::min(precision, kMaxDecimalDigits), scale); }

Expr as_decimal(const Expr& value) {
  const Expr number = as_narrowest_decimal(value);
  return widened(number, Type::decimal(std::max(number->type.precision(), 1), number->type.scale()));
}

Expr product(const Location& where, const Expr& a, const Expr& b) {
  const int scale = a->type.scale() + b->type.scale();
  if (scale > kMaxDecimalDigits) {
    fail_at(where,
            fmt::format("the product of {} and {} has {} digits after the point, and a decimal holds {}",
                        a->type.name(), b->type.name(), scale, kMaxDecimalDigits),
            "CAST one of them to fewer digits, or to double");
  }
  return call(where, Function::Multiply, capped(a->type.precision() + b->type.precision(), scale), {a, b});
}

std::int64_t digits_kept(const Expr& digits) {
  if (digits->kind != Expression::Kind::Literal || !digits->type.is_integer() || is_null(digits->value)) {
    fail_at(digits->where,
            "the digits that a decimal is rounded to decide its type, and must be a literal or a parameter");
  }
  return std::get<std::int64_t>(digits->value);
}

Expr rounded(const Location& where, const Expr& value, const Expr& digits) {
  const Type& type = value->type;
  const std::int64_t kept = digits_kept(digits);
  if (kept >= type.scale()) return value;
  const Type result = capped(type.precision() + (type.scale() == 0 ? 1 : 0),
                             static_cast<int>(std::max<std::int64_t>(kept, 0)));
  return call(where, Function::Round, result, {value, digits});
}

Expr truncated(const Location& where, const Expr& value, const Expr& digits) {
  const Type& type = value->type;
  const std::int64_t kept = digits_kept(digits);
  if (kept >= type.scale()) return value;
  if (kept <= type.scale() - type.precision())
    return call(where, Function::Cast, capped(type.precision(), 0),
                {product(where, value, as_decimal(literal(where, Type::Int, std::int64_t{0})))});
  const Expr unit = literal(where, type, DecimalValue{kPowersOfTen[type.scale() - kept]});
  const Expr rest = call(where, Function::Remainder, type, {value, unit});
  return rounded(where, call(where, Function::Subtract, type, {value, rest}), digits);
}

}  // namespace

bool is_exact_on_decimals(Function function) {
  using enum Function;
  constexpr std::array kExact{Add, Subtract, Multiply, Remainder, Negate, Abs, Round, Truncate, Identity};
  return std::ranges::find(kExact, function) != kExact.end();
}

Expr as_narrowest_decimal(const Expr& value) {
  const auto* integer = std::get_if<std::int64_t>(&value->value);
  if (integer == nullptr || !value->type.is_integer()) return value;
  int digits = 1;
  while (!has_at_most_digits(digits, *integer)) ++digits;
  return literal(value->where, Type::decimal(digits, 0), DecimalValue{*integer});
}

Expr decimal_arithmetic(const Location& where, Function function, std::vector<Expr> arguments) {
  const Expr a = as_decimal(arguments.front());
  if (function == Function::Truncate) return truncated(where, a, arguments[1]);
  if (function == Function::Round)
    return rounded(where, a,
                   arguments.size() == 2 ? arguments[1] : literal(where, Type::Int, std::int64_t{0}));
  if (arguments.size() == 1)
    return function == Function::Identity ? arguments[0] : call(where, function, a->type, {a});
  const Expr b = as_decimal(arguments.back());
  if (function == Function::Multiply) return product(where, a, b);
  const Type common = *common_type(a->type, b->type);
  const Type result = capped(common.precision() + (function == Function::Remainder ? 0 : 1), common.scale());
  return call(where, function, result, {widened(a, common), widened(b, common)});
}

}  // namespace weir::plan
