#include "jit/builder.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

namespace weir::ir {
namespace {

bool has_effect(Op op) {
  switch (op) {
    case Op::Store:
    case Op::AddChecked:
    case Op::SubtractChecked:
    case Op::MultiplyChecked:
    case Op::BranchIf:
    case Op::BranchUnless:
    case Op::Jump:
    case Op::Bind:
    case Op::Call:
    case Op::Return: return true;
    default: return false;
  }
}

}  // namespace

Int Builder::row(std::uint32_t index) {
  const auto found = std::ranges::find(program_.rows, index, &RowArgument::index);
  if (found != program_.rows.end()) return found->row;
  program_.rows.push_back({index, {new_register({})}});
  return program_.rows.back().row;
}

Float Builder::absolute(Float value) {
  const Float all_but_sign{
      new_register({.is_float = true, .constant_bits = std::numeric_limits<std::int64_t>::max()})};
  return binary(Op::FloatAnd, value, all_but_sign);
}

// One backward pass finds all dead code, because a register is always read after it is written, even in a
// loop.
Program Builder::take_program() {
  std::vector<bool> is_read(program_.registers.size());
  std::vector<Instruction> kept;
  for (const Instruction& instruction : std::views::reverse(program_.instructions)) {
    if (!has_effect(instruction.op) && !is_read[instruction.result]) continue;
    for (std::size_t i = 0; i < instruction.operand_count; ++i) is_read[instruction.operands[i]] = true;
    kept.push_back(instruction);
  }
  program_.instructions.assign(kept.rbegin(), kept.rend());
  std::ranges::stable_sort(program_.instructions, {}, &Instruction::cold_depth);
  return std::move(program_);
}

std::uint32_t Builder::new_register(Register description) {
  program_.registers.push_back(description);
  return static_cast<std::uint32_t>(program_.registers.size() - 1);
}

void Builder::append(Instruction instruction, std::initializer_list<std::uint32_t> operands) {
  std::ranges::copy(operands, instruction.operands.begin());
  instruction.operand_count = static_cast<std::uint8_t>(operands.size());
  instruction.cold_depth = cold_depth_;
  program_.instructions.push_back(instruction);
}

}  // namespace weir::ir
