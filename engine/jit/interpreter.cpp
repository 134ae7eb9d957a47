#include "jit/interpreter.hpp"

#include <cstring>

#include "jit/builder.hpp"

namespace weir::ir {
namespace {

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

[[gnu::no_sanitize("address", "thread"), gnu::noinline]] std::int64_t overread(const std::byte* from) {
  std::int64_t word = 0;
  __builtin_memcpy(&word, from, sizeof word);
  return word;
}

std::int64_t load(const std::byte* from, Width width) {
  switch (width) {
    case Width::Overread: return overread(from);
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

  std::int64_t run(void* context, const void* first, const void* second) noexcept {
    words_[Program::kContext.id] = to_word(context);
    words_[Program::kFirst.id] = to_word(first);
    words_[Program::kSecond.id] = to_word(second);
    const Instruction* next = program_.instructions.data();
    while (next->op != Op::Return) next = step(*next) ? targets_[next->label.id] : next + 1;
    return words_[next->operands[0]];
  }

 private:
  // Runs one instruction, and returns whether it jumps to its label.
  bool step(const Instruction& instruction) {
    const auto operand = [&](std::size_t index) { return words_[instruction.operands[index]]; };
    const std::int64_t a = operand(0);
    const std::int64_t b = operand(1);
    const auto is_met = [&] {
      return meets(instruction.condition, a, b, program_.registers[instruction.operands[0]].is_float);
    };
    const auto memory = [&] { return from_word<std::byte*>(a) + instruction.immediate; };
    std::int64_t& result = words_[instruction.result];
    switch (instruction.op) {
      case Op::Move: result = a; break;
      case Op::Load: result = load(memory(), instruction.width); break;
      case Op::Store: store(memory(), instruction.width, b); break;
      case Op::Count: store(memory(), Width::I64, load(memory(), Width::I64) + 1); break;
      case Op::Compare: result = to_word(is_met()); break;
      case Op::Select: result = operand(is_met() ? 2 : 3); break;
      case Op::BranchIf: return is_met();
      case Op::BranchUnless: return !is_met();
      case Op::Jump: return true;
      case Op::Call:
        result = from_word<Helper>(instruction.immediate)(a, b, operand(2), operand(3), operand(4));
        break;
      case Op::Prefetch:
      case Op::MarkRecord:
      case Op::Bind: break;
      default: {
        const std::optional<std::int64_t> value = evaluate(instruction.op, a, b);
        if (!value) return true;
        result = *value;
      }
    }
    return false;
  }

  Program program_;
  std::vector<const Instruction*> targets_;
  std::vector<std::int64_t> words_;
};

class Interpreter final : public Backend {
 public:
  Code compile(Program program) override {
    const Code::Entry entry = [](void* context, const void* first, const void* second, void* self) noexcept {
      return static_cast<InterpretedProgram*>(self)->run(context, first, second);
    };
    const auto interpreted = std::make_shared<InterpretedProgram>(std::move(program));
    return {entry, interpreted.get(), interpreted};
  }
};

}  // namespace

std::unique_ptr<Backend> make_interpreter() { return std::make_unique<Interpreter>(); }

}  // namespace weir::ir
