#include "jit/ir.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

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

}  // namespace

std::vector<Loop> loops_of(const Program& program) {
  std::vector<std::optional<std::size_t>> bound_at(program.label_count);
  std::map<std::size_t, std::size_t> ends;
  for (std::size_t at = 0; at < program.instructions.size(); ++at) {
    const Instruction& instruction = program.instructions[at];
    if (instruction.op == Op::Bind) bound_at[instruction.label.id] = at;
    if (!instruction.may_jump()) continue;
    if (const auto head = bound_at[instruction.label.id]) ends[*head] = at;
  }
  std::vector<Loop> loops;
  for (const auto& [head, end] : ends) loops.push_back({head, end});
  std::ranges::sort(loops, {}, &Loop::end);
  return loops;
}

bool meets(Condition condition, std::int64_t a, std::int64_t b, bool are_floats) {
  if (condition == Condition::Below) return static_cast<std::uint64_t>(a) < static_cast<std::uint64_t>(b);
  if (condition == Condition::SharesBits) return (a & b) != 0;
  return are_floats ? ordered(from_word<double>(a), condition, from_word<double>(b))
                    : ordered(a, condition, b);
}

std::optional<std::int64_t> evaluate(Op op, std::int64_t a, std::int64_t b) {
  const auto unsigned_a = static_cast<std::uint64_t>(a);
  const auto unsigned_b = static_cast<std::uint64_t>(b);
  const auto x = from_word<double>(a);
  const auto y = from_word<double>(b);
  std::int64_t result = 0;
  const auto unless = [&](bool overflows) { return overflows ? std::nullopt : std::optional(result); };
  switch (op) {
    case Op::Add: return to_word(unsigned_a + unsigned_b);
    case Op::Subtract: return to_word(unsigned_a - unsigned_b);
    case Op::Multiply: return to_word(unsigned_a * unsigned_b);
    case Op::And:
    case Op::FloatAnd: return a & b;
    case Op::Or: return a | b;
    case Op::Xor:
    case Op::FloatXor: return a ^ b;
    case Op::ShiftLeft: return to_word(unsigned_a << (unsigned_b % 64));
    case Op::ShiftRight: return to_word(unsigned_a >> (unsigned_b % 64));
    case Op::ShiftRightSigned: return a >> (unsigned_b % 64);
    case Op::MultiplyFold: return to_word(multiply_fold(unsigned_a, unsigned_b));
    case Op::LowestBit: return std::countr_zero(unsigned_a);
    case Op::Divide: return a / b;
    case Op::Remainder: return a % b;
    case Op::AddChecked: return unless(__builtin_add_overflow(a, b, &result));
    case Op::SubtractChecked: return unless(__builtin_sub_overflow(a, b, &result));
    case Op::MultiplyChecked: return unless(__builtin_mul_overflow(a, b, &result));
    case Op::FloatAdd: return to_word(x + y);
    case Op::FloatSubtract: return to_word(x - y);
    case Op::FloatMultiply: return to_word(x * y);
    case Op::FloatDivide: return to_word(x / y);
    case Op::FloatMin: return x < y ? a : b;
    case Op::FloatMax: return x > y ? a : b;
    case Op::FloatSqrt: return to_word(std::sqrt(x));
    case Op::IntToFloat: return to_word(static_cast<double>(a));
    case Op::FloatToInt: return std::llrint(x);
    default: return a;
  }
}

}  // namespace weir::ir
