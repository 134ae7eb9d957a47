#include "lower/emitter.hpp"

#include <algorithm>

namespace weir::lower {
namespace {

ir::Width width_of(const Type& type) {
  if (type == Type::Bool) return ir::Width::U8;
  return type == Type::Int ? ir::Width::I32 : ir::Width::I64;
}

bool is_budget_spent() noexcept { return Budget::current() != nullptr && Budget::current()->is_spent(); }

}  // namespace

// The exit status does not matter, as Kernel::run throws when the budget is spent.
void Emitter::exit_if_budget_is_spent() { branch_if(Builder::call<is_budget_spent>(), skip()); }

ir::Label Emitter::failure(const std::string& message) {
  const auto [known, is_new] = fixed_failures_.try_emplace(message);
  if (is_new) known->second = dynamic_failure(keep(message));
  return known->second;
}

std::vector<std::pair<const std::string*, ir::Label>> Emitter::take_failures() {
  fixed_failures_.clear();
  return std::exchange(failures_, {});
}

ir::Label Emitter::exit(Status status) {
  const auto [known, is_new] = exits_.try_emplace(status);
  if (is_new) known->second = label();
  return known->second;
}

Kernel Emitter::finish(ir::Backend& backend) {
  Budget::check();
  emit_return(constant(ir::to_word(Status::Done)));
  for (const auto& [status, exit] : exits_) {
    bind(exit);
    emit_return(constant(ir::to_word(status)));
  }
  std::vector<const std::string*> messages;
  for (const auto& [message, exit] : failures_) {
    bind(exit);
    emit_return(constant(ir::to_word(Status::FirstFailure) + std::ssize(messages)));
    messages.push_back(message);
  }
  for (const auto& [kernel, emitter] : nested_) *kernel = emitter->finish(backend);
  Kernel kernel(backend.compile(take_program()), std::move(messages), std::move(owned_objects_));
  if (is_interruptible_) kernel.make_interruptible();
  return kernel;
}

ir::Int Emitter::bits_of(const NullFlag& flag) {
  return flag.byte ? load_from_row({flag.bits, *flag.byte}, ir::Width::U8) : flag.bits;
}

MaybeNull Emitter::null_if_either(const MaybeNull& a, const MaybeNull& b) {
  if (!a || !b) return a ? a : b;
  if (a->bits.id == b->bits.id && a->byte == b->byte) return NullFlag{a->bits, a->mask | b->mask, a->byte};
  const ir::Int first = null_bits(a);
  return NullFlag{binary(Op::Or, first, null_bits(b))};
}

ir::Int Emitter::null_bits(const MaybeNull& null) {
  if (!null) return constant(0);
  return null->mask == -1 ? null->bits : binary(Op::And, bits_of(*null), null->mask);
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

Scalar Emitter::literal(const Type& type, const Value& value) {
  Scalar scalar{type, constant(0), float_constant(0), constant(0), constant(0)};
  const auto* tuple = std::get_if<TupleValue>(&value);
  for (std::size_t i = 0; type == Type::Tuple && i < type.members().size(); ++i)
    scalar.members.push_back(literal(type.members()[i].type, tuple != nullptr ? tuple->members[i] : value));
  if (const auto* word = std::get_if<std::int64_t>(&value)) {
    scalar.word = constant(*word);
  } else if (const auto* decimal = std::get_if<DecimalValue>(&value)) {
    scalar.word = constant(low_half(decimal->units));
    scalar.high = constant(high_half(decimal->units));
  } else if (const auto* real = std::get_if<double>(&value)) {
    scalar.real = float_constant(*real);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    scalar.word = constant(ir::to_word(text->data()));
    scalar.size = constant(std::ssize(*text));
  } else if (tuple == nullptr) {
    scalar.null = NullFlag{constant(1)};
  }
  return scalar;
}

Scalar Emitter::load_value(const Type& type, Address from) {
  if (type == Type::Double) return Scalar::of(load_from_row<ir::Float>(from));
  Scalar value{type, load_from_row(from, width_of(type))};
  if (type.is_bytes()) value.size = load_from_row(from + offsetof(Text, size));
  if (type.is_wide_decimal()) value.high = load_from_row(from + sizeof(std::int64_t));
  return value;
}

void Emitter::store_value(Address to, const Scalar& value) {
  if (value.type == Type::Double) return store(to, value.real);
  store(to, value.word, width_of(value.type));
  if (value.type.is_bytes()) store(to + offsetof(Text, size), value.size);
  if (value.type.is_wide_decimal()) store(to + sizeof(std::int64_t), value.high);
}

Scalar Emitter::settled(Scalar value) {
  if (value.null) value.null = NullFlag{bits_of(*value.null), value.null->mask};
  for (Scalar& member : value.members) member = settled(member);
  return value;
}

Scalar Emitter::either(ir::Int condition, const Scalar& a, const Scalar& b) {
  const auto choose = [&](ir::Int x, ir::Int y) {
    return select(condition, Condition::NotEqual, constant(0), x, y);
  };

  Scalar result = is_surely_null(a) ? b : a;
  if (a.null || b.null) result.null = NullFlag{choose(null_bits(a.null), null_bits(b.null))};
  if (is_surely_null(a) || is_surely_null(b)) return result;
  if (a.type == Type::Double) {
    result.real = copy<ir::Float>(choose(copy<ir::Int>(a.real), copy<ir::Int>(b.real)));
  } else {
    result.word = choose(a.word, b.word);
  }
  if (a.type.is_bytes()) result.size = choose(a.size, b.size);
  if (a.type.is_wide_decimal()) result.high = choose(a.high, b.high);
  return result;
}

// Standard libraries differ in whether a std::string_view stores its pointer or its size first.
Scalar Emitter::load_member(const Type& type, Address from) {
  Scalar value = load_value(type, from);
  if (type == Type::String && std::bit_cast<Text>(std::string_view("")).size != 0)
    std::swap(value.word, value.size);
  return value;
}

Scalar Emitter::load_column(Address row, const Column& column, Nullability nullability) {
  const Place& place = column.place;

  Scalar value =
      column.type == Type::Tuple ? Scalar{column.type} : load_value(column.type, row + place.offset);
  for (const Column& member : column.members)
    value.members.push_back(load_column(row, member, member.not_null ? nullability : Nullability::MaybeNull));
  if (nullability == Nullability::MaybeNull && place.null_mask != std::byte{}) {
    value.null = {row.base, std::to_integer<std::int64_t>(place.null_mask), row.offset + place.null_byte};
  }
  return value;
}

Scalar Emitter::zero_variable(const Type& type) {
  if (type == Type::Double) return Scalar::of(copy<ir::Float>(float_constant(0)));
  Scalar value{type, copy<ir::Int>(constant(0))};
  if (type.is_bytes()) value.size = copy<ir::Int>(constant(0));
  if (type.is_wide_decimal()) value.high = copy<ir::Int>(constant(0));
  for (std::size_t i = 0; type == Type::Tuple && i < type.members().size(); ++i)
    value.members.push_back(variable(type.members()[i].type));
  return value;
}

Scalar Emitter::variable(const Type& type) {
  Scalar value = zero_variable(type);
  value.null = NullFlag{copy<ir::Int>(constant(1))};
  return value;
}

void Emitter::assign_value(const Scalar& variable, const Scalar& value) {
  if (variable.type == Type::Double) return assign(variable.real, value.real);
  for (std::size_t i = 0; i < variable.members.size(); ++i)
    assign_with_null(variable.members[i], value.members[i]);
  if (variable.type != Type::Tuple) assign(variable.word, value.word);
  if (variable.type.is_bytes()) assign(variable.size, value.size);
  if (variable.type.is_wide_decimal()) assign(variable.high, value.high);
}

void Emitter::assign_with_null(const Scalar& variable, const Scalar& value) {
  assign_value(variable, value);
  assign(variable.null->bits, null_bits(value.null));
}

void RowWriter::write(const Scalar& value) {
  write_part(value);
  for (const Scalar& member : value.members) write(member);
}

void RowWriter::write_part(const Scalar& value) {
  const Place& place = layout_.parts()[written_].place;
  if (value.type != Type::Tuple && !code_.is_surely_null(value))
    code_.store_value(row_ + place.offset, value);
  write_null_bit(value);
}

void RowWriter::keep(const Scalar& value) {
  write_null_bit(value);
  for (const Scalar& member : value.members) keep(member);
}

void RowWriter::write_null_bit(const Scalar& value) {
  const std::vector<Column>& parts = layout_.parts();
  const Place& place = parts[written_].place;
  if (value.null) {
    const auto position = static_cast<std::int64_t>(written_ % 8);
    const ir::Int bit = code_.binary(Op::ShiftLeft, code_.is_null(value.null), position);
    null_bits_ = code_.constant_in(null_bits_) ? bit : code_.binary(Op::Or, null_bits_, bit);
  }
  ++written_;
  if (written_ % 8 != 0 && written_ != parts.size()) return;
  // Store a whole word if possible: rows are copied by words, and loading a word stalls after a narrower
  // store to it.
  const bool has_word_to_itself = parts.size() <= 8 && layout_.size() >= place.null_byte + 8U &&
                                  std::ranges::none_of(parts, [&](const Column& part) {
                                    return part.type.width() != 0 && part.place.offset < place.null_byte + 8U;
                                  });
  code_.store(row_ + place.null_byte, null_bits_, has_word_to_itself ? ir::Width::I64 : ir::Width::U8);
  null_bits_ = code_.constant(0);
}

}  // namespace weir::lower
