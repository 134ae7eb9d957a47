#include "lower/conversion.hpp"

#include <fmt/core.h>

#include "functions/helpers/casts.hpp"
#include "functions/helpers/decimals.hpp"
#include "functions/helpers/strings.hpp"
#include "lower/arithmetic.hpp"
#include "lower/decimals.hpp"
#include "lower/lists.hpp"
#include "schema/widening.hpp"

namespace weir::lower {
namespace {

// Emits one conversion. The source type `from` is passed beside each Scalar, because the Scalar's own type
// may lack constraints that are known to hold.
class Conversion {
 public:
  Conversion(Emitter& code, Function function) : code_(code), function_(function) {}

  /// `value` may be NULL.
  Scalar convert(const Scalar& value, const Type& from, const Type& to, ir::Label fails) {
    if (from == Type::Null) return code_.literal(to, {});
    if (from == to && always_fits(from, to)) return value;
    if (from.is_integer() && (to == Type::Long || to == Type::Double)) {
      Scalar wider = not_null(value, from, to, fails);
      wider.null = value.null;
      return wider;
    }
    return code_.unless_null(value.null, to, [&] { return not_null(value, from, to, fails); });
  }

  /// Like `convert`, but the result is NULL where that would fail.
  Scalar try_to_convert(const Scalar& value, const Type& from, const Type& to) {
    Scalar result = code_.variable(to);
    const ir::Label done = code_.label();
    code_.assign_with_null(result, convert(value, from, to, done));
    code_.bind(done);
    return result;
  }

 private:
  Rounding rounding() const {
    return function_ == Function::Cast || function_ == Function::TryCast ? Rounding::Nearest
                                                                         : Rounding::Exact;
  }

  // TRY_CAST turns only the failing member into NULL, and not the whole value, as in DuckDB.
  Scalar member(const Scalar& value, const Field& from, const Field& to, ir::Label fails) {
    Scalar result = function_ == Function::TryCast ? try_to_convert(value, from.type, to.type)
                                                   : convert(value, from.type, to.type, fails);
    if (to.not_null) code_.branch_if_null(result.null, fails);
    return result;
  }

  Scalar not_null(const Scalar& value, const Type& from, const Type& to, ir::Label fails) {
    if (to == Type::Tuple) return tuple(value, from, to, fails);
    if (to == Type::List) {
      return emit_converted_list(
          code_, value, to,
          [&](Emitter& each, const Scalar& element, ir::Label fails_there) {
            return Conversion(each, function_)
                .member(element, from.members().front(), to.members().front(), fails_there);
          },
          fails);
    }
    if (to == Type::String) return within_limit(from == Type::String ? value : to_text(value), to, fails);
    if (from == Type::String) return from_text(value, to, fails);
    if (to == Type::Double)
      return Scalar::of(from == Type::Decimal ? decimal_as_real(code_, value) : code_.to_float(value.word));
    if (to == Type::Bool) return {to, is_not_zero(value)};
    if (to == Type::Decimal) return to_decimal(value, to, fails);
    const ir::Int whole = from == Type::Double    ? nearest_integer(value.real, fails)
                          : from == Type::Decimal ? nearest_integer(value, fails)
                                                  : value.word;
    check_range(code_, whole, to, fails);
    return {to, whole};
  }

  Scalar tuple(const Scalar& value, const Type& from, const Type& to, ir::Label fails) {
    Scalar result{to};
    for (std::size_t i = 0; i < to.members().size(); ++i) {
      const std::size_t source = *member_for(from, to, i);
      result.members.push_back(member(value.members[source], from.members()[source], to.members()[i], fails));
    }
    return result;
  }

  Scalar text_result(const Type& type) {
    return code_.load_value(type, Emitter::in_context(offsetof(KernelContext, text_result)));
  }

  Scalar within_limit(const Scalar& text, const Type& to, ir::Label fails) {
    if (to.limit() == 0) return text;
    const ir::Int limit = code_.constant(to.limit());
    const ir::Label fits = code_.label();
    code_.branch_if(text.size, Condition::LessEqual, limit, fits);
    code_.branch_if(code_.call<helpers::count_characters>(text.word, text.size), Condition::Greater, limit,
                    fails);
    code_.bind(fits);
    return text;
  }

  Scalar from_text(const Scalar& text, const Type& to, ir::Label fails) {
    if (to == Type::Blob) {
      code_.branch_unless(code_.call<helpers::blob_from_text>(kContext, text.word, text.size), fails);
      return text_result(to);
    }
    if (to == Type::Decimal) {
      code_.branch_unless(
          code_.call<helpers::decimal_from_text>(kContext, text.word, text.size, code_.constant(to.scale())),
          fails);
      return rescaled(code_, wide_result(code_, to.scale()), to, Rounding::Nearest, fails);
    }
    code_.branch_unless(
        code_.call<helpers::cast_from_text>(kContext, text.word, text.size, code_.constant(to.kind())),
        fails);
    const Address result = Emitter::in_context(offsetof(KernelContext, word_result));
    return to == Type::Double ? code_.load_value(to, result) : Scalar{to, code_.load(result)};
  }

  Scalar to_text(const Scalar& value) {
    if (value.type == Type::Blob) {
      code_.call<helpers::blob_to_text>(kContext, value.word, value.size);
    } else if (value.type == Type::Decimal) {
      code_.call<helpers::decimal_to_text>(kContext, value.word, high_word(code_, value),
                                           code_.constant(value.type.scale()));
    } else {
      const ir::Int word = value.type == Type::Double ? code_.copy<ir::Int>(value.real) : value.word;
      code_.call<helpers::cast_to_text>(kContext, word, code_.constant(value.type.kind()));
    }
    return text_result(Type::String);
  }

  ir::Int is_not_zero(const Scalar& value) {
    if (value.type == Type::Double)
      return code_.compare(value.real, Condition::NotEqual, code_.float_constant(0));
    const ir::Int bits =
        value.type.is_wide_decimal() ? code_.binary(Op::Or, value.word, value.high) : value.word;
    return code_.compare(bits, Condition::NotEqual, code_.constant(0));
  }

  Scalar to_decimal(const Scalar& value, const Type& to, ir::Label fails) {
    if (value.type == Type::Bool)
      return rescaled(code_, {Type::Int, value.word}, to, Rounding::Nearest, fails);
    if (value.type != Type::Double) return rescaled(code_, value, to, rounding(), fails);
    code_.branch_unless(
        code_.call<helpers::decimal_from_double>(kContext, value.real, code_.constant(to.scale())), fails);
    const Scalar units = wide_result(code_, to.scale());
    check_digits(code_, units, kMaxDecimalDigits, fails);
    return rescaled(code_, units, to, Rounding::Nearest, fails);
  }

  ir::Int nearest_integer(ir::Float value, ir::Label fails) {
    code_.branch_unless(value, Condition::GreaterEqual, code_.float_constant(-0x1p63), fails);
    code_.branch_unless(value, Condition::Less, code_.float_constant(0x1p63), fails);
    return code_.to_int(value);
  }

  ir::Int nearest_integer(const Scalar& decimal, ir::Label fails) {
    const Scalar whole =
        rescaled(code_, decimal, Type::decimal(kMaxDecimalDigits, 0), Rounding::Nearest, fails);
    code_.branch_unless(whole.high, Condition::Equal, code_.binary(Op::ShiftRightSigned, whole.word, 63),
                        fails);
    return whole.word;
  }

  Emitter& code_;
  Function function_;
};

}  // namespace

Scalar emit_cast(Emitter& code, const plan::Expression& cast, const Scalar& value) {
  const Type& from = cast.arguments.front()->type;
  Conversion conversion(code, cast.function);
  if (cast.function == Function::TryCast || cast.function == Function::TryFit)
    return conversion.try_to_convert(value, from, cast.type);
  const ir::Label fails =
      cast.arguments.size() == 2
          ? code.failure(std::get<std::string>(cast.arguments[1]->value))
          : failure_in(code, cast.where, fmt::format("the {} is no valid {}", from.name(), cast.type.name()));
  return conversion.convert(value, from, cast.type, fails);
}

}  // namespace weir::lower
