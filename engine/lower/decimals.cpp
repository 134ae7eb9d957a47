#include "lower/decimals.hpp"

#include <limits>

#include "functions/helpers/decimals.hpp"
#include "lower/arithmetic.hpp"

namespace weir::lower {
namespace {

// 10^22 is the largest power of ten that a double holds exactly.
constexpr int kMaxExactScale = 22;

Type decimal_of(int precision, int scale) {
  return Type::decimal(std::clamp(precision, 1, kMaxDecimalDigits), scale);
}

Scalar constant_of(Emitter& code, Int128 units, int digits) {
  return code.literal(decimal_of(digits, 0), DecimalValue{units});
}

/// Changes the number's type without a check. The value must fit `type`.
Scalar retyped(Emitter& code, const Scalar& number, const Type& type) {
  return {.type = type,
          .word = number.word,
          .high = type.is_wide_decimal() ? high_word(code, number) : ir::Int{}};
}

void branch_unless_one_word(Emitter& code, const Scalar& number, ir::Label label) {
  if (!number.type.is_wide_decimal()) return;
  code.branch_unless(number.high, Condition::Equal, code.binary(Op::ShiftRightSigned, number.word, 63),
                     label);
}

// Emits code that adds or subtracts two decimals, with no check for overflow. A sum that wraps around 128
// bits still has more than 38 digits, so the caller's check of the digits catches it.
Scalar sum(Emitter& code, Op add_or_subtract, const Scalar& a, const Scalar& b, const Type& type) {
  Scalar result{type, code.binary(add_or_subtract, a.word, b.word)};
  if (!type.is_wide_decimal()) return result;
  const ir::Int carry = add_or_subtract == Op::Add ? code.compare(result.word, Condition::Below, a.word)
                                                   : code.compare(a.word, Condition::Below, b.word);
  const ir::Int high = code.binary(add_or_subtract, high_word(code, a), high_word(code, b));
  result.high = code.binary(add_or_subtract, high, carry);
  return result;
}

Scalar product(Emitter& code, const Scalar& a, const Scalar& b, int digits, int scale, ir::Label overflow) {
  const Type type = decimal_of(digits, scale);
  if (!type.is_wide_decimal()) return {type, code.binary(Op::Multiply, a.word, b.word)};
  Scalar result = code.zero_variable(type);
  const ir::Label large = code.label();
  const ir::Label done = code.label();
  branch_unless_one_word(code, a, large);
  branch_unless_one_word(code, b, large);
  code.assign_value(
      result, retyped(code, {Type::Long, code.checked(Op::MultiplyChecked, a.word, b.word, large)}, type));
  code.jump(done);
  code.bind(large);
  code.branch_unless(
      code.call<helpers::multiply_wide>(kContext, a.word, high_word(code, a), b.word, high_word(code, b)),
      overflow);
  code.assign_value(result, wide_result(code, scale));
  if (digits > kMaxDecimalDigits) check_digits(code, result, kMaxDecimalDigits, overflow);
  code.bind(done);
  return result;
}

Scalar with_more_digits(Emitter& code, const Scalar& number, int digits, int scale, ir::Label overflow) {
  return product(code, number, constant_of(code, kPowersOfTen[digits], digits + 1),
                 number.type.precision() + digits, scale, overflow);
}

Scalar with_fewer_digits(Emitter& code, const Scalar& number, int digits, int scale, Rounding rounding,
                         ir::Label inexact) {
  const bool rounds = rounding == Rounding::Nearest;
  const Type type = decimal_of(number.type.precision() - digits + (rounds ? 1 : 0), scale);
  if (number.type.precision() > kMaxNarrowDigits) {
    code.branch_unless(code.call<helpers::drop_digits>(kContext, number.word, high_word(code, number),
                                                       code.constant(digits), code.constant(rounds ? 1 : 0)),
                       inexact);
    return retyped(code, wide_result(code, scale), type);
  }
  const std::int64_t unit = low_half(kPowersOfTen[digits]);
  ir::Int units = number.word;
  if (rounds) {
    const ir::Int half = code.select(units, Condition::Less, code.constant(0), code.constant(-unit / 2),
                                     code.constant(unit / 2));
    units = code.binary(Op::Add, units, half);
  } else {
    code.branch_if(code.binary(Op::Remainder, units, unit), inexact);
  }
  return {type, code.binary(Op::Divide, units, unit)};
}

Scalar narrowed(Emitter& code, const Scalar& number, const Type& to, ir::Label too_large) {
  if (number.type.precision() > to.precision()) check_digits(code, number, to.precision(), too_large);
  return retyped(code, number, to);
}

Scalar rounded(Emitter& code, const Scalar& number, std::int64_t kept, const Type& type, ir::Label overflow) {
  if (kept < number.type.scale() - number.type.precision()) return code.literal(type, DecimalValue{});
  const int zeros = static_cast<int>(std::max<std::int64_t>(-kept, 0));
  const Scalar shorter = with_fewer_digits(code, number, number.type.scale() - static_cast<int>(kept),
                                           type.scale(), Rounding::Nearest, overflow);
  return narrowed(code, zeros == 0 ? shorter : with_more_digits(code, shorter, zeros, 0, overflow), type,
                  overflow);
}

Scalar remainder(Emitter& code, const Scalar& a, const Scalar& b, ir::Label by_zero) {
  if (a.type.is_wide_decimal()) {
    code.branch_unless(code.call<helpers::remainder_wide>(kContext, a.word, a.high, b.word, b.high), by_zero);
    return retyped(code, wide_result(code, a.type.scale()), a.type);
  }
  code.branch_unless(b.word, by_zero);
  const ir::Int negated = code.binary(Op::Subtract, code.constant(0), b.word);
  const ir::Int divisor = code.select(b.word, Condition::Less, code.constant(0), negated, b.word);
  return {a.type, code.binary(Op::Remainder, a.word, divisor)};
}

Scalar absolute(Emitter& code, const Scalar& number, const Scalar& negated) {
  const ir::Int sign = high_word(code, number);
  const auto pick = [&](ir::Int if_negative, ir::Int otherwise) {
    return code.select(sign, Condition::Less, code.constant(0), if_negative, otherwise);
  };
  Scalar result{number.type, pick(negated.word, number.word)};
  if (number.type.is_wide_decimal()) result.high = pick(negated.high, number.high);
  return result;
}

}  // namespace

ir::Int high_word(Emitter& code, const Scalar& number) {
  return number.type.is_wide_decimal() ? number.high : code.binary(Op::ShiftRightSigned, number.word, 63);
}

std::pair<ir::Int, ir::Int> wide_order(Emitter& code, const Scalar& a, const Scalar& b) {
  const auto deciding = [&](const Scalar& number) {
    const ir::Int low_as_signed = code.binary(Op::Xor, number.word, std::numeric_limits<std::int64_t>::min());
    return code.select(a.high, Condition::Equal, b.high, low_as_signed, number.high);
  };
  const ir::Int first = deciding(a);
  return {first, deciding(b)};
}

void check_digits(Emitter& code, const Scalar& number, int digits, ir::Label too_many) {
  for (const auto& [condition, bound] :
       {std::pair{Condition::Less, kPowersOfTen[digits]}, {Condition::Greater, -kPowersOfTen[digits]}}) {
    const Scalar limit = constant_of(code, bound, kMaxDecimalDigits);
    const auto [a, b] =
        number.type.is_wide_decimal() ? wide_order(code, number, limit) : std::pair{number.word, limit.word};
    code.branch_unless(a, condition, b, too_many);
  }
}

Scalar wide_result(Emitter& code, int scale) {
  return code.load_value(Type::decimal(kMaxDecimalDigits, scale),
                         Emitter::in_context(offsetof(KernelContext, wide_result)));
}

Scalar rescaled(Emitter& code, const Scalar& number, const Type& to, Rounding rounding, ir::Label fails) {
  const int shift = to.scale() - number.type.scale();
  if (shift == 0) return narrowed(code, number, to, fails);
  return narrowed(code,
                  shift > 0 ? with_more_digits(code, number, shift, to.scale(), fails)
                            : with_fewer_digits(code, number, -shift, to.scale(), rounding, fails),
                  to, fails);
}

Scalar saturated(Emitter& code, const Scalar& number, const Type& to) {
  Scalar result = code.zero_variable(to);
  const ir::Label too_large = code.label();
  const ir::Label done = code.label();
  code.assign_value(result, rescaled(code, number, to, Rounding::Exact, too_large));
  code.jump(done);
  code.bind(too_large);
  code.assign_value(result, constant_of(code, kPowersOfTen.back(), kMaxDecimalDigits));
  code.branch_unless(high_word(code, number), Condition::Less, code.constant(0), done);
  code.assign_value(result, constant_of(code, -kPowersOfTen.back(), kMaxDecimalDigits));
  code.bind(done);
  return result;
}

// Emits code that converts a decimal to a double. A division rounds once, so it yields the nearest double if
// both operands are exact. Other cases call the helper.
ir::Float decimal_as_real(Emitter& code, const Scalar& decimal) {
  const int scale = decimal.type.scale();
  const auto by_helper = [&] {
    return code.call<helpers::decimal_to_double>(decimal.word, high_word(code, decimal),
                                                 code.constant(scale));
  };
  if (scale > kMaxExactScale) return by_helper();
  const ir::Float units = code.to_float(decimal.word);
  const ir::Float quotient =
      code.binary(Op::FloatDivide, units, code.float_constant(static_cast<double>(kPowersOfTen[scale])));
  if (decimal.type.precision() <= std::numeric_limits<double>::digits10) return quotient;
  const auto result = code.copy<ir::Float>(quotient);
  const ir::Label large = code.label();
  const ir::Label done = code.label();
  branch_unless_one_word(code, decimal, large);
  code.branch_if(code.absolute(units), Condition::Less, code.float_constant(0x1p53), done);
  code.bind(large);
  code.assign(result, by_helper());
  code.bind(done);
  return result;
}

Scalar emit_decimal_arithmetic(Emitter& code, const plan::Expression& call,
                               const std::vector<Scalar>& arguments) {
  const Scalar& a = arguments.front();
  const Scalar& b = arguments.back();
  const Type& type = call.type;
  const ir::Label overflow = failure_in(code, call.where, type.name() + " overflow");
  const auto negated = [&] { return sum(code, Op::Subtract, code.literal(type, DecimalValue{}), a, type); };
  switch (call.function) {
    case Function::Multiply:
      return product(code, a, b, a.type.precision() + b.type.precision(), type.scale(), overflow);
    case Function::Remainder: return remainder(code, a, b, failure_in(code, call.where, "division by zero"));
    case Function::Negate: return negated();
    case Function::Abs: return absolute(code, a, negated());
    case Function::Round:
      return rounded(code, a, std::get<std::int64_t>(call.arguments[1]->value), type, overflow);
    default: break;
  }
  Scalar result = sum(code, call.function == Function::Add ? Op::Add : Op::Subtract, a, b, type);
  if (a.type.precision() == kMaxDecimalDigits) check_digits(code, result, kMaxDecimalDigits, overflow);
  return result;
}

}  // namespace weir::lower
