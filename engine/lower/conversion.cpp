#include "lower/conversion.hpp"

#include <fmt/core.h>

#include "functions/casts.hpp"
#include "lower/arithmetic.hpp"

namespace weir::lower {
namespace {

Scalar from_text(Emitter& code, const Scalar& text, Type to, ir::Label fails) {
  const ir::Int kind = code.constant(to.kind());
  code.branch_unless(code.call<helpers::cast_from_text>(ir::Program::kContext, text.word, text.size, kind),
                     fails);
  const Address result = Emitter::in_context(offsetof(KernelContext, word_result));
  return to == Type::Double ? code.load_value(to, result) : Scalar{to, code.load(result)};
}

Scalar to_text(Emitter& code, const Scalar& value) {
  const ir::Int word = value.type == Type::Double ? code.copy<ir::Int>(value.real) : value.word;
  code.call<helpers::cast_to_text>(ir::Program::kContext, word, code.constant(value.type.kind()));
  return code.load_value(Type::String, Emitter::in_context(offsetof(KernelContext, text_result)));
}

ir::Int rounded(Emitter& code, ir::Float value, ir::Label fails) {
  code.branch_unless(value, Condition::GreaterEqual, code.float_constant(-0x1p63), fails);
  code.branch_unless(value, Condition::Less, code.float_constant(0x1p63), fails);
  return code.to_int(value);
}

Scalar converted(Emitter& code, const Scalar& value, Type to, ir::Label fails) {
  if (value.type == Type::String) return from_text(code, value, to, fails);
  if (to == Type::String) return to_text(code, value);
  if (to == Type::Double) return Scalar::of(code.to_float(value.word));
  const bool is_real = value.type == Type::Double;
  if (to == Type::Bool) {
    return {to, is_real ? code.compare(value.real, Condition::NotEqual, code.float_constant(0))
                        : code.compare(value.word, Condition::NotEqual, code.constant(0))};
  }
  const ir::Int whole = is_real ? rounded(code, value.real, fails) : value.word;
  check_range(code, whole, to, fails);
  return {to, whole};
}

}  // namespace

Scalar emit_cast(Emitter& code, const plan::Expression& cast, const Scalar& value) {
  if (value.type == Type::Null) return code.literal(cast.type, {});
  if (widens_to(value.type, cast.type)) {
    Scalar wider =
        cast.type == Type::Double ? Scalar::of(code.to_float(value.word)) : Scalar{cast.type, value.word};
    wider.null = value.null;
    return wider;
  }
  if (cast.function == Function::Cast) {
    const ir::Label fails = failure_in(
        code, cast.where, fmt::format("the {} is no valid {}", value.type.name(), cast.type.name()));
    return code.unless_null(value.null, cast.type, [&] { return converted(code, value, cast.type, fails); });
  }
  const Scalar result = code.variable(cast.type);
  const ir::Label done = code.label();
  code.branch_if_null(value.null, done);
  code.assign_with_null(result, converted(code, value, cast.type, done));
  code.bind(done);
  return result;
}

}  // namespace weir::lower
