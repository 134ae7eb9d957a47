#include "lower/comparison.hpp"

#include <cstring>

#include "functions/helpers/strings.hpp"
#include "lower/decimals.hpp"
#include "lower/lists.hpp"
#include "schema/row_order.hpp"

namespace weir::lower {
namespace {

// Tuples are compared by wrapping each in a one-element list.
ir::Int nested_order(Emitter& code, const Scalar& a, const Scalar& b) {
  const Type type = a.type == Type::List ? a.type : Type::list(a.type);
  const auto as_list = [&](const Scalar& value) {
    return value.type == Type::List ? value.word
                                    : emit_list(code, type, 1, [&](std::size_t) { return value; }).word;
  };
  const ir::Int first = as_list(a);
  return code.call<compare_lists>(element_layout(code, type), first, as_list(b));
}

// If one of two strings is a short literal, returns 0 exactly when they are equal. A string that is NULL or
// of another size is not read.
std::optional<ir::Int> difference_from_literal(Emitter& code, const Scalar& a, Condition condition,
                                               const Scalar& b) {
  if (a.type != Type::String || (condition != Condition::Equal && condition != Condition::NotEqual))
    return std::nullopt;
  const auto is_literal = [&](const Scalar& text) {
    return !text.null && code.constant_in(text.word) && code.constant_in(text.size);
  };
  const Scalar& literal = is_literal(b) ? b : a;
  const Scalar& text = is_literal(b) ? a : b;
  const auto size = static_cast<std::size_t>(code.constant_in(literal.size).value_or(0));
  if (!is_literal(literal) || size > kMaxInlineEqualityBytes) return std::nullopt;

  ir::Int difference =
      code.binary(Op::Or, code.binary(Op::Xor, text.size, literal.size), code.is_null(text.null));
  const ir::Int bytes = code.select(difference, Condition::Equal, code.constant(0), text.word, literal.word);
  const std::size_t step = size >= 8 ? 8 : size >= 4 ? 4 : 1;
  for (std::size_t next = 0; next < size; next += step) {
    const std::size_t at = std::min(next, size - step);
    std::int64_t wanted = 0;
    std::memcpy(&wanted, ir::from_word<const char*>(*code.constant_in(literal.word)) + at, step);
    const ir::Int piece = code.load(Address{bytes} + at, step == 8   ? ir::Width::I64
                                                         : step == 4 ? ir::Width::U32
                                                                     : ir::Width::U8);
    difference = code.binary(Op::Or, difference, code.binary(Op::Xor, piece, wanted));
  }
  return difference;
}

// Calls `use` with two registers that compare as the values do.
template <class Use>
auto with_registers(Emitter& code, const Scalar& a, const Scalar& b, const Use& use) {
  if (a.type == Type::Double) return use(a.real, b.real);
  if (a.type.is_wide_decimal()) return std::apply(use, wide_order(code, a, b));
  if (a.type.is_nested()) return use(nested_order(code, a, b), code.constant(0));
  if (!a.type.is_bytes()) return use(a.word, b.word);
  return use(code.call<helpers::compare_text>(a.word, a.size, b.word, b.size), code.constant(0));
}

}  // namespace

std::optional<Condition> condition_of(Function function) {
  switch (function) {
    case Function::Equal: return Condition::Equal;
    case Function::NotEqual: return Condition::NotEqual;
    case Function::Less: return Condition::Less;
    case Function::LessEqual: return Condition::LessEqual;
    case Function::Greater: return Condition::Greater;
    case Function::GreaterEqual: return Condition::GreaterEqual;
    default: return std::nullopt;
  }
}

Scalar emit_comparison(Emitter& code, const Scalar& a, Condition condition, const Scalar& b) {
  const MaybeNull null = code.null_if_either(a.null, b.null);
  if (const auto difference = difference_from_literal(code, a, condition, b))
    return {.type = Type::Bool, .word = code.compare(*difference, condition, code.constant(0)), .null = null};
  const auto compute = [&] {
    return Scalar{Type::Bool,
                  with_registers(code, a, b, [&](auto x, auto y) { return code.compare(x, condition, y); })};
  };
  if (a.type.is_bytes() || a.type.is_nested()) return code.unless_null(null, Type::Bool, compute);
  return {.type = Type::Bool, .word = compute().word, .null = null};
}

void branch_unless_met(Emitter& code, const Scalar& a, Condition condition, const Scalar& b,
                       ir::Label label) {
  if (const auto difference = difference_from_literal(code, a, condition, b))
    return code.branch_unless(*difference, condition, code.constant(0), label);
  if (a.type == Type::String && condition == Condition::Equal) {
    code.branch_unless(a.size, Condition::Equal, b.size, label);
  }
  with_registers(code, a, b, [&](auto x, auto y) { code.branch_unless(x, condition, y, label); });
}

void branch_unless_beats(Emitter& code, const Scalar& a, Condition condition, const Scalar& b,
                         ir::Label label) {
  const ir::Label beats = code.label();
  if (a.type == Type::Double) code.branch_if(a.real, Condition::NotEqual, a.real, beats);
  branch_unless_met(code, a, condition, b, label);
  code.bind(beats);
}

}  // namespace weir::lower
