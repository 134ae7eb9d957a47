#include "lower/emitter.hpp"

namespace weir::lower {
namespace {

ir::Width width_of(Type type) {
  if (type == Type::Bool) return ir::Width::U8;
  return type == Type::Int ? ir::Width::I32 : ir::Width::I64;
}

}  // namespace

ir::Label Emitter::failure(const std::string& message) {
  const auto [known, is_new] = failures_.try_emplace(message);
  if (is_new) known->second = label();
  return known->second;
}

ir::Label Emitter::exit(Status status) {
  const auto [known, is_new] = exits_.try_emplace(status);
  if (is_new) known->second = label();
  return known->second;
}

Kernel Emitter::finish(ir::Backend& backend) {
  give(constant(ir::to_word(Status::Done)));
  for (const auto& [status, exit] : exits_) {
    bind(exit);
    give(constant(ir::to_word(status)));
  }
  std::vector<std::string> messages;
  for (const auto& [message, exit] : failures_) {
    bind(exit);
    give(constant(ir::to_word(Status::FirstFailure) + std::ssize(messages)));
    messages.push_back(message);
  }
  return {backend.compile(take()), std::move(messages)};
}

ir::Int Emitter::bits_of(const NullFlag& flag) {
  return flag.byte ? load({flag.bits, *flag.byte}, ir::Width::U8) : flag.bits;
}

MaybeNull Emitter::either(const MaybeNull& a, const MaybeNull& b) {
  if (!a || !b) return a ? a : b;
  if (a->bits.id == b->bits.id && a->byte == b->byte) return NullFlag{a->bits, a->mask | b->mask, a->byte};
  const auto masked = [&](const NullFlag& flag) {
    return flag.mask == -1 ? flag.bits : binary(Op::And, bits_of(flag), flag.mask);
  };
  const ir::Int first = masked(*a);
  return NullFlag{binary(Op::Or, first, masked(*b))};
}

ir::Int Emitter::is_null(const MaybeNull& null) {
  return null ? compare(bits_of(*null), Condition::SharesBits, constant(null->mask)) : constant(0);
}

void Emitter::branch_if_null(const MaybeNull& null, ir::Label label) {
  if (null) branch_if(bits_of(*null), Condition::SharesBits, constant(null->mask), label);
}

void Emitter::branch_unless_null(const MaybeNull& null, ir::Label label) {
  if (!null) return jump(label);
  branch_unless(bits_of(*null), Condition::SharesBits, constant(null->mask), label);
}

Scalar Emitter::literal(Type type, const Value& value) {
  Scalar scalar{type, constant(0), float_constant(0), constant(0)};
  if (const auto* word = std::get_if<std::int64_t>(&value)) {
    scalar.word = constant(*word);
  } else if (const auto* real = std::get_if<double>(&value)) {
    scalar.real = float_constant(*real);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    scalar.word = constant(ir::to_word(text->data()));
    scalar.size = constant(std::ssize(*text));
  } else {
    scalar.null = NullFlag{constant(1)};
  }
  return scalar;
}

Scalar Emitter::load_value(Type type, Address from) {
  if (type == Type::Double) return Scalar::of(load<ir::Float>(from));
  Scalar value{type, load(from, width_of(type))};
  if (type == Type::String) value.size = load(from + offsetof(Text, size));
  return value;
}

void Emitter::store_value(Address to, const Scalar& value) {
  if (value.type == Type::Double) return store(to, value.real);
  store(to, value.word, width_of(value.type));
  if (value.type == Type::String) store(to + offsetof(Text, size), value.size);
}

Scalar Emitter::load_column(Address row, const Column& column, bool may_be_null) {
  const Place& place = column.place;
  Scalar value = load_value(column.type, row + place.offset);
  if (may_be_null) {
    value.null = {row.base, std::to_integer<std::int64_t>(place.null_mask), row.offset + place.null_byte};
  }
  return value;
}

Scalar Emitter::zero_variable(Type type) {
  if (type == Type::Double) return Scalar::of(copy<ir::Float>(float_constant(0)));
  Scalar value{type, copy<ir::Int>(constant(0))};
  if (type == Type::String) value.size = copy<ir::Int>(constant(0));
  return value;
}

Scalar Emitter::variable(Type type) {
  Scalar value = zero_variable(type);
  value.null = NullFlag{copy<ir::Int>(constant(1))};
  return value;
}

void Emitter::assign_value(const Scalar& variable, const Scalar& value) {
  if (variable.type == Type::Double) return assign(variable.real, value.real);
  assign(variable.word, value.word);
  if (variable.type == Type::String) assign(variable.size, value.size);
}

void Emitter::assign_with_null(const Scalar& variable, const Scalar& value) {
  assign_value(variable, value);
  assign(variable.null->bits, is_null(value.null));
}

void RowWriter::write(const Scalar& value) {
  const Place& place = layout_[written_].place;
  code_.store_value(row_ + place.offset, value);
  if (value.null) {
    const auto position = static_cast<std::int64_t>(written_ % 8);
    const ir::Int bit = code_.binary(Op::ShiftLeft, code_.is_null(value.null), position);
    null_bits_ = code_.constant_in(null_bits_) ? bit : code_.binary(Op::Or, null_bits_, bit);
  }
  const std::size_t columns = layout_.columns().size();
  ++written_;
  if (written_ % 8 != 0 && written_ != columns) return;
  // Rows are copied by words, and loading a word stalls on a narrower store to it.
  const bool has_word_to_itself = columns <= 8 && layout_[0].place.offset >= place.null_byte + 8U;
  code_.store(row_ + place.null_byte, null_bits_, has_word_to_itself ? ir::Width::I64 : ir::Width::U8);
  null_bits_ = code_.constant(0);
}

}  // namespace weir::lower
