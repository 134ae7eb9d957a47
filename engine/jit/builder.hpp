// Builds IR programs, one instruction at a time.
#pragma once

#include <bit>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "jit/ir.hpp"

namespace weir::ir {

struct Address {
  Int base;
  std::int64_t offset = 0;

  Address operator+(std::size_t bytes) const { return {base, offset + static_cast<std::int64_t>(bytes)}; }
};

template <class T>
T from_word(std::int64_t word) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<T>(word);
  } else {
    return std::bit_cast<T>(word);
  }
}

template <class T>
std::int64_t to_word(T value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<std::int64_t>(value);
  } else {
    return std::bit_cast<std::int64_t>(value);
  }
}

/// Adapts a typed function to the signature of a Helper.
template <auto Function>
struct HelperFor;

template <class Result, class... Parameters, Result (*Function)(Parameters...) noexcept>
struct HelperFor<Function> {
  static constexpr std::size_t kArity = sizeof...(Parameters);
  using Register = std::conditional_t<std::is_floating_point_v<Result>, Float, Int>;

  static std::int64_t call(std::int64_t a, std::int64_t b, std::int64_t c, std::int64_t d,
                           std::int64_t e) noexcept {
    const std::array words{a, b, c, d, e};
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) -> std::int64_t {
      if constexpr (std::is_void_v<Result>) {
        Function(from_word<Parameters>(words[Index])...);
        return 0;
      } else {
        return to_word(Function(from_word<Parameters>(words[Index])...));
      }
    }(std::index_sequence_for<Parameters...>{});
  }
};

template <class T>
concept AnyRegister = std::is_same_v<T, Int> || std::is_same_v<T, Float>;

/// Writes a Program. Each operation returns a new register; only `assign` changes an existing one.
class Builder {
 public:
  /// For a kernel whose first argument is an array of pointers to rows: one of those.
  Int row(std::uint32_t index);
  Int constant(std::int64_t value) { return {new_register({.constant_bits = value})}; }
  Float float_constant(double value) {
    return {new_register({.is_float = true, .constant_bits = to_word(value)})};
  }
  std::optional<std::int64_t> constant_in(Int value) const {
    return program_.registers[value.id].constant_bits;
  }

  /// Copies `value` to a new register, which may be assigned to. Between an Int and a Float it copies the
  /// bits.
  template <AnyRegister To, AnyRegister From>
  To copy(From value) {
    return emit<To>({Op::Move}, {value.id});
  }

  /// Marks the place at which each `zeroed_variable` is set to 0.
  void mark_start() { start_ = size(); }
  Int zeroed_variable();

  template <AnyRegister Register>
  void assign(Register variable, Register value) {
    append({Op::Move, variable.id}, {value.id});
  }

  template <AnyRegister Register = Int>
  Register load(Address from, Width width = Width::I64) {
    return emit<Register>({.op = Op::Load, .width = width, .immediate = from.offset}, {from.base.id});
  }

  /// Loads from memory that does not change while the kernel runs.
  template <AnyRegister Register = Int>
  Register load_invariant(Address from, Width width = Width::I64) {
    return emit<Register>({.op = Op::Load, .width = width, .is_pure = true, .immediate = from.offset},
                          {from.base.id});
  }

  void count(Address counter) { append({.op = Op::Count, .immediate = counter.offset}, {counter.base.id}); }

  /// Says that `record` points to an object that may not be in the cache; see prefetch_records.
  void mark_record(Int record) { append({Op::MarkRecord}, {record.id}); }
  void prefetch(Address address) {
    append({.op = Op::Prefetch, .immediate = address.offset}, {address.base.id});
  }

  template <AnyRegister Register>
  void store(Address to, Register value, Width width = Width::I64) {
    append({.op = Op::Store, .width = width, .immediate = to.offset}, {to.base.id, value.id});
  }

  Int pointer_to(Address address) { return binary(Op::Add, address.base, address.offset); }

  template <AnyRegister Register>
  Register binary(Op op, Register a, Register b) {
    return emit<Register>({op}, {a.id, b.id});
  }
  Int binary(Op op, Int a, std::int64_t b) { return binary(op, a, constant(b)); }
  Int checked(Op op, Int a, Int b, Label overflow) {
    return emit<Int>({.op = op, .label = overflow}, {a.id, b.id});
  }

  Int lowest_bit(Int value) { return emit<Int>({Op::LowestBit}, {value.id}); }
  Float to_float(Int value) { return emit<Float>({Op::IntToFloat}, {value.id}); }
  Int to_int(Float value) { return emit<Int>({Op::FloatToInt}, {value.id}); }
  Float absolute(Float value);
  Float square_root(Float value) { return emit<Float>({Op::FloatSqrt}, {value.id}); }
  Float negated(Float value) { return binary(Op::FloatXor, value, float_constant(-0.0)); }

  template <AnyRegister Register>
  Int compare(Register a, Condition condition, Register b) {
    return emit<Int>({.op = Op::Compare, .condition = condition}, {a.id, b.id});
  }

  template <AnyRegister Register>
  Int select(Register a, Condition condition, Register b, Int if_met, Int otherwise) {
    return emit<Int>({.op = Op::Select, .condition = condition}, {a.id, b.id, if_met.id, otherwise.id});
  }

  Label label() { return {program_.label_count++}; }
  void bind(Label label) { append({.op = Op::Bind, .label = label}, {}); }
  void jump(Label label) { append({.op = Op::Jump, .label = label}, {}); }

  template <AnyRegister Register>
  void branch_if(Register a, Condition condition, Register b, Label label) {
    append({.op = Op::BranchIf, .condition = condition, .label = label}, {a.id, b.id});
  }

  template <AnyRegister Register>
  void branch_unless(Register a, Condition condition, Register b, Label label) {
    append({.op = Op::BranchUnless, .condition = condition, .label = label}, {a.id, b.id});
  }

  void branch_if(Int flag, Label label) { branch_if(flag, Condition::NotEqual, constant(0), label); }
  void branch_unless(Int flag, Label label) { branch_if(flag, Condition::Equal, constant(0), label); }

  /// Emits a block that seldom runs. It is reached only by branches to `start`, and then continues at the
  /// current position. It is placed after the hot code.
  template <class Emit>
  void cold_block(Label start, const Emit& emit) {
    const Label done = label();
    jump(done);
    ++cold_depth_;
    bind(start);
    emit();
    jump(done);
    --cold_depth_;
    bind(done);
  }

  template <auto Function, AnyRegister... Arguments>
  auto call(Arguments... arguments) {
    using Adapter = HelperFor<Function>;
    static_assert(sizeof...(Arguments) == Adapter::kArity && Adapter::kArity <= kMaxOperands);
    const Helper helper = &Adapter::call;
    return emit<typename Adapter::Register>({.op = Op::Call, .immediate = to_word(helper)},
                                            {arguments.id...});
  }

  /// Like `call`, for a function whose only effect is its result. The call is removed if nothing reads that.
  template <auto Function, AnyRegister... Arguments>
  auto call_pure(Arguments... arguments) {
    const auto result = call<Function>(arguments...);
    program_.instructions.back().is_pure = true;
    return result;
  }

  void emit_return(Int result) { append({Op::Return}, {result.id}); }

  /// How many instructions have been written.
  std::size_t size() const { return program_.instructions.size(); }
  Program take_program();

 private:
  std::uint32_t new_register(Register description);
  void append(Instruction instruction, std::initializer_list<std::uint32_t> operands);

  template <AnyRegister Register>
  Register emit(Instruction instruction, std::initializer_list<std::uint32_t> operands) {
    instruction.result = new_register({std::is_same_v<Register, Float>});
    append(instruction, operands);
    return {instruction.result};
  }

  Program program_;
  /// The loads of `row`, which go before all other instructions.
  std::vector<Instruction> rows_;
  std::vector<Instruction> zeroings_;
  std::size_t start_ = 0;
  std::uint8_t cold_depth_ = 0;
};

}  // namespace weir::ir
