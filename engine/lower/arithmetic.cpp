#include "lower/arithmetic.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "functions/helpers/numbers.hpp"
#include "lower/decimals.hpp"

namespace weir::lower {
namespace {

// Emits one call whose result is not a decimal. The caller handles NULL arguments.
class Arithmetic {
 public:
  Arithmetic(Emitter& code, const plan::Expression& call, const std::vector<Scalar>& arguments)
      : code_(code), call_(call), a_(arguments.front()), b_(arguments.back()), count_(arguments.size()) {}

  Scalar emit() {
    if (call_.type == Type::Double) return Scalar::of(real_result());
    const ir::Int result = a_.type == Type::Double || b_.type == Type::Double ? scaled() : integer_result();
    check_range(code_, result, call_.type, overflow());
    return {call_.type, result};
  }

 private:
  ir::Label overflow() { return failure_in(code_, call_.where, call_.type.name() + " overflow"); }
  ir::Label by_zero() { return failure_in(code_, call_.where, "division by zero"); }
  ir::Int digits() { return count_ == 2 ? b_.word : code_.constant(0); }
  ir::Float as_real(const Scalar& value) {
    return value.type == Type::Double ? value.real : code_.to_float(value.word);
  }

  ir::Float real_divisor() {
    const ir::Float divisor = as_real(b_);
    code_.branch_if(divisor, Condition::Equal, code_.float_constant(0), by_zero());
    return divisor;
  }

  ir::Float real_result() {
    const ir::Float a = as_real(a_);
    switch (call_.function) {
      case Function::Add: return code_.binary(Op::FloatAdd, a, b_.real);
      case Function::Subtract: return code_.binary(Op::FloatSubtract, a, b_.real);
      case Function::Multiply: return code_.binary(Op::FloatMultiply, a, b_.real);
      case Function::Divide: return code_.binary(Op::FloatDivide, a, real_divisor());
      case Function::Remainder: return code_.call<helpers::remainder>(a, real_divisor());
      case Function::Negate: return code_.negated(a);
      case Function::Abs: return code_.absolute(a);
      default: return code_.call<helpers::round_double>(a, digits());
    }
  }

  ir::Int helper_result(ir::Int fits) {
    code_.branch_unless(fits, overflow());
    return code_.load(Emitter::in_context(offsetof(KernelContext, word_result)));
  }

  // An interval multiplied or divided by a double.
  ir::Int scaled() {
    if (call_.function == Function::Divide) {
      return helper_result(code_.call<helpers::divide_interval>(kContext, a_.word, real_divisor()));
    }
    const bool factor_is_first = a_.type == Type::Double;
    return helper_result(code_.call<helpers::multiply_interval>(kContext, (factor_is_first ? b_ : a_).word,
                                                                (factor_is_first ? a_ : b_).real));
  }

  ir::Int negative() { return code_.checked(Op::SubtractChecked, code_.constant(0), a_.word, overflow()); }

  ir::Int divided(Op op) {
    if (const auto divisor = code_.constant_in(b_.word);
        divisor > 1 && std::has_single_bit<std::uint64_t>(*divisor)) {
      // Adding divisor - 1 to a negative number makes the shift round toward zero.
      const ir::Int bias =
          code_.binary(Op::And, code_.binary(Op::ShiftRightSigned, a_.word, 63), *divisor - 1);
      const ir::Int biased = code_.binary(Op::Add, a_.word, bias);
      if (op == Op::Divide)
        return code_.binary(Op::ShiftRightSigned, biased, std::countr_zero<std::uint64_t>(*divisor));
      return code_.binary(Op::Subtract, code_.binary(Op::And, biased, *divisor - 1), bias);
    }
    if (code_.constant_in(b_.word) > 0) return code_.binary(op, a_.word, b_.word);
    const ir::Label usual = code_.label();
    const ir::Label done = code_.label();
    const auto result = code_.copy<ir::Int>(code_.constant(0));
    code_.branch_unless(b_.word, by_zero());
    code_.branch_if(b_.word, Condition::NotEqual, code_.constant(-1), usual);
    if (op == Op::Divide) code_.assign(result, negative());
    code_.jump(done);
    code_.bind(usual);
    code_.assign(result, code_.binary(op, a_.word, b_.word));
    code_.bind(done);
    return result;
  }

  ir::Int integer_result() {
    switch (call_.function) {
      case Function::Add: return code_.checked(Op::AddChecked, a_.word, b_.word, overflow());
      case Function::Subtract: return code_.checked(Op::SubtractChecked, a_.word, b_.word, overflow());
      case Function::Multiply: return code_.checked(Op::MultiplyChecked, a_.word, b_.word, overflow());
      case Function::Divide: return divided(Op::Divide);
      case Function::Remainder: return divided(Op::Remainder);
      case Function::Negate: return negative();
      case Function::Abs:
        return code_.select(a_.word, Condition::Less, code_.constant(0), negative(), a_.word);
      default: return helper_result(code_.call<helpers::round_integer>(kContext, a_.word, digits()));
    }
  }

  Emitter& code_;
  const plan::Expression& call_;
  const Scalar& a_;
  const Scalar& b_;
  std::size_t count_;
};

}  // namespace

ir::Label failure_in(Emitter& code, const Location& sql, std::string_view cause) {
  return code.failure(fmt::format("{} in `{}`", cause, excerpt(sql.text())));
}

Scalar emit_arithmetic(Emitter& code, const plan::Expression& call, const std::vector<Scalar>& arguments) {
  MaybeNull null;
  for (const Scalar& argument : arguments) null = code.null_if_either(null, argument.null);
  const auto compute = [&] {
    return call.type == Type::Decimal ? emit_decimal_arithmetic(code, call, arguments)
                                      : Arithmetic(code, call, arguments).emit();
  };
  const bool divides = call.function == Function::Divide || call.function == Function::Remainder;
  if (call.type != Type::Double || divides) return code.unless_null(null, call.type, compute);
  // The operation cannot fail, so it may also run on NULLs, which saves a branch.
  Scalar result = compute();
  result.null = null;
  return result;
}

void check_range(Emitter& code, ir::Int value, const Type& type, ir::Label out_of_range) {
  if (type == Type::Timestamp) code.branch_if(value, Condition::Equal, code.constant(kNoTime), out_of_range);
  if (type != Type::Int) return;
  const ir::Int from_lowest = code.binary(Op::Subtract, value, std::numeric_limits<std::int32_t>::min());
  code.branch_if(code.binary(Op::ShiftRight, from_lowest, 32), out_of_range);
}

}  // namespace weir::lower
