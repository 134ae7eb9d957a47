#include "jit/interpreter.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <deque>

#include "base/hash.hpp"
#include "jit/builder.hpp"

namespace weir::ir {
namespace {

template <class T>
bool ordered(T a, Condition condition, T b) {
  switch (condition) {
    case Condition::Equal: return a == b;
    case Condition::NotEqual: return a != b;
    case Condition::Less: return a < b;
    case Condition::LessEqual: return a <= b;
    case Condition::Greater: return a > b;
    default: return a >= b;
  }
}

template <class T>
std::int64_t load_as(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_as(std::byte* to, std::int64_t word) {
  const auto value = static_cast<T>(word);
  std::memcpy(to, &value, sizeof value);
}

std::int64_t load(const std::byte* from, Width width) {
  switch (width) {
    case Width::U8: return load_as<std::uint8_t>(from);
    case Width::I32: return load_as<std::int32_t>(from);
    case Width::U32: return load_as<std::uint32_t>(from);
    default: return load_as<std::int64_t>(from);
  }
}

void store(std::byte* to, Width width, std::int64_t word) {
  switch (width) {
    case Width::U8: return store_as<std::uint8_t>(to, word);
    case Width::I64: return store_as<std::int64_t>(to, word);
    default: return store_as<std::uint32_t>(to, word);
  }
}

class InterpretedProgram {
 public:
  explicit InterpretedProgram(Program program)
      : program_(std::move(program)), targets_(program_.label_count) {
    for (const Register& description : program_.registers)
      words_.push_back(description.constant_bits.value_or(0));
    for (const Instruction& instruction : program_.instructions) {
      if (instruction.op == Op::Bind) targets_[instruction.label.id] = &instruction;
    }
  }

  std::int64_t run(void* context, const std::byte* const* rows) noexcept {
    words_[Program::kContext.id] = to_word(context);
    for (const auto& [index, row] : program_.rows) words_[row.id] = to_word(rows[index]);
    const Instruction* next = program_.instructions.data();
    while (next->op != Op::Return) next = step(*next) ? targets_[next->label.id] : next + 1;
    return words_[next->operands[0]];
  }

 private:
  bool meets(const Instruction& instruction) const {
    const std::int64_t a = words_[instruction.operands[0]];
    const std::int64_t b = words_[instruction.operands[1]];
    const Condition condition = instruction.condition;
    if (condition == Condition::Below) return static_cast<std::uint64_t>(a) < static_cast<std::uint64_t>(b);
    if (condition == Condition::SharesBits) return (a & b) != 0;
    if (!program_.registers[instruction.operands[0]].is_float) return ordered(a, condition, b);
    return ordered(from_word<double>(a), condition, from_word<double>(b));
  }

  // Runs one instruction, and returns whether it jumps to its label.
  bool step(const Instruction& instruction) {
    const auto operand = [&](std::size_t index) { return words_[instruction.operands[index]]; };
    const std::int64_t a = operand(0);
    const std::int64_t b = operand(1);
    const auto unsigned_a = static_cast<std::uint64_t>(a);
    const auto unsigned_b = static_cast<std::uint64_t>(b);
    const auto x = from_word<double>(a);
    const auto y = from_word<double>(b);
    std::int64_t& result = words_[instruction.result];
    switch (instruction.op) {
      case Op::Move: result = a; break;
      case Op::Load:
        result = load(from_word<std::byte*>(a) + instruction.immediate, instruction.width);
        break;
      case Op::Store: store(from_word<std::byte*>(a) + instruction.immediate, instruction.width, b); break;
      case Op::Add: result = to_word(unsigned_a + unsigned_b); break;
      case Op::Subtract: result = to_word(unsigned_a - unsigned_b); break;
      case Op::Multiply: result = to_word(unsigned_a * unsigned_b); break;
      case Op::And:
      case Op::FloatAnd: result = a & b; break;
      case Op::Or: result = a | b; break;
      case Op::Xor:
      case Op::FloatXor: result = a ^ b; break;
      case Op::ShiftLeft: result = to_word(unsigned_a << (unsigned_b % 64)); break;
      case Op::ShiftRight: result = to_word(unsigned_a >> (unsigned_b % 64)); break;
      case Op::ShiftRightSigned: result = a >> (unsigned_b % 64); break;
      case Op::MultiplyFold: result = to_word(multiply_fold(unsigned_a, unsigned_b)); break;
      case Op::LowestBit: result = std::countr_zero(unsigned_a); break;
      case Op::Divide: result = a / b; break;
      case Op::Remainder: result = a % b; break;
      case Op::AddChecked: return __builtin_add_overflow(a, b, &result);
      case Op::SubtractChecked: return __builtin_sub_overflow(a, b, &result);
      case Op::MultiplyChecked: return __builtin_mul_overflow(a, b, &result);
      case Op::FloatAdd: result = to_word(x + y); break;
      case Op::FloatSubtract: result = to_word(x - y); break;
      case Op::FloatMultiply: result = to_word(x * y); break;
      case Op::FloatDivide: result = to_word(x / y); break;
      case Op::FloatMin: result = x < y ? a : b; break;
      case Op::FloatMax: result = x > y ? a : b; break;
      case Op::IntToFloat: result = to_word(static_cast<double>(a)); break;
      case Op::FloatToInt: result = std::llrint(x); break;
      case Op::Compare: result = to_word(meets(instruction)); break;
      case Op::Select: result = operand(meets(instruction) ? 2 : 3); break;
      case Op::BranchIf: return meets(instruction);
      case Op::BranchUnless: return !meets(instruction);
      case Op::Jump: return true;
      case Op::Call:
        result = from_word<Helper>(instruction.immediate)(a, b, operand(2), operand(3), operand(4));
        break;
      case Op::Bind:
      case Op::Return: break;
    }
    return false;
  }

  Program program_;
  std::vector<const Instruction*> targets_;
  std::vector<std::int64_t> words_;
};

class Interpreter final : public Backend {
 public:
  Code compile(const Program& program) override {
    const Code::Entry entry = [](void* context, const std::byte* const* rows, void* self) noexcept {
      return static_cast<InterpretedProgram*>(self)->run(context, rows);
    };
    return {entry, &programs_.emplace_back(program)};
  }

 private:
  std::deque<InterpretedProgram> programs_;
};

}  // namespace

std::unique_ptr<Backend> make_interpreter() { return std::make_unique<Interpreter>(); }

}  // namespace weir::ir
