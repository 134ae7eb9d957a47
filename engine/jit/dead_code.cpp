// The pass that removes dead code.

#include <algorithm>
#include <ranges>

#include "jit/passes.hpp"

namespace weir::ir {

std::vector<bool> carried_registers(const Program& program) {
  std::vector<std::size_t> first_write(program.registers.size(), SIZE_MAX);
  for (std::size_t at = program.instructions.size(); at-- > 0;)
    first_write[program.instructions[at].result] = at;
  std::vector<bool> is_carried(program.registers.size());
  for (const auto& [head, end] : loops_of(program)) {
    for (const Instruction& instruction : std::span(program.instructions).subspan(head, end - head)) {
      if (instruction.has_result() && first_write[instruction.result] < head)
        is_carried[instruction.result] = true;
    }
  }
  return is_carried;
}

// One backward pass is enough, as any register that no loop carries is read after it is written.
void remove_dead_code(Program& program) {
  std::vector<bool> is_read = carried_registers(program);
  std::vector<Instruction> kept;
  // The labels after which nothing is kept before the next kept instruction. A jump to them does nothing.
  std::vector<std::uint32_t> labels_here;
  for (const Instruction& instruction : std::views::reverse(program.instructions)) {
    const bool goes_on =
        !instruction.may_jump() || std::ranges::count(labels_here, instruction.label.id) != 0;
    const bool has_effect = instruction.op == Op::Call ? !instruction.is_pure
                                                       : !instruction.has_result() && !instruction.may_jump();
    // A jump at the end of a cold block stays, as the block is moved.
    const bool is_moved = !kept.empty() && kept.back().cold_depth != instruction.cold_depth;
    if (goes_on && !has_effect && !(instruction.has_result() && is_read[instruction.result]) &&
        !(instruction.op == Op::Jump && is_moved))
      continue;
    if (instruction.op != Op::Bind || is_moved) labels_here.clear();
    if (instruction.op == Op::Bind) labels_here.push_back(instruction.label.id);
    for (const std::uint32_t input : instruction.inputs()) is_read[input] = true;
    kept.push_back(instruction);
  }
  program.instructions.assign(kept.rbegin(), kept.rend());
}

}  // namespace weir::ir
