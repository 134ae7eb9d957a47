#include "jit/builder.hpp"

#include <algorithm>
#include <limits>

namespace weir::ir {

Int Builder::row(std::uint32_t index) {
  const auto offset = static_cast<std::int64_t>(index * sizeof(void*));
  const auto found = std::ranges::find(rows_, offset, &Instruction::immediate);
  if (found != rows_.end()) return {found->result};
  rows_.push_back({.op = Op::Load,
                   .result = new_register({}),
                   .operands = {Program::kFirst.id},
                   .operand_count = 1,
                   .immediate = offset});
  return {rows_.back().result};
}

Int Builder::zeroed_variable() {
  const Int zero = constant(0);
  zeroings_.push_back(
      {.op = Op::Move, .result = new_register({}), .operands = {zero.id}, .operand_count = 1});
  return {zeroings_.back().result};
}

Float Builder::absolute(Float value) {
  const Float all_but_sign{
      new_register({.is_float = true, .constant_bits = std::numeric_limits<std::int64_t>::max()})};
  return binary(Op::FloatAnd, value, all_but_sign);
}

Program Builder::take_program() {
  std::vector<Instruction>& all = program_.instructions;
  all.insert(all.begin() + static_cast<std::ptrdiff_t>(start_), zeroings_.begin(), zeroings_.end());
  all.insert(all.begin(), rows_.begin(), rows_.end());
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
