#include "kernel/builder.hpp"

#include <algorithm>
#include <limits>

namespace weir::ir {

Int Builder::row(std::uint32_t index) {
  const auto found = std::ranges::find(program_.rows, index, &RowArgument::index);
  if (found != program_.rows.end()) return found->row;
  program_.rows.push_back({index, {new_register({})}});
  return program_.rows.back().row;
}

Float Builder::absolute(Float value) {
  const Float all_but_sign{new_register({true, std::numeric_limits<std::int64_t>::max()})};
  return binary(Op::FloatAnd, value, all_but_sign);
}

std::uint32_t Builder::new_register(Register description) {
  program_.registers.push_back(description);
  return static_cast<std::uint32_t>(program_.registers.size() - 1);
}

void Builder::append(Instruction instruction, std::initializer_list<std::uint32_t> operands) {
  std::ranges::copy(operands, instruction.operands.begin());
  instruction.operand_count = static_cast<std::uint8_t>(operands.size());
  program_.instructions.push_back(instruction);
}

}  // namespace weir::ir
