#include "jit/register_allocation.hpp"

#include <algorithm>
#include <bit>

namespace weir::ir {

namespace {

class LinearScan {
 public:
  LinearScan(const Program& program, const MachineRegisters& machine)
      : program_(program), machine_(machine), intervals_(program.registers.size()) {
    result_.places.resize(program.registers.size());
    result_.saved.resize(program.instructions.size());
    find_intervals();
  }

  Allocation allocate() {
    for (const Int argument : {Program::kFirst, Program::kSecond}) start(argument.id, 0);
    for (std::size_t at = 0; at < program_.instructions.size(); ++at) {
      const Instruction& instruction = program_.instructions[at];
      std::erase_if(active_, [&](std::uint32_t id) {
        return intervals_[id].end <= position_of(at) && !is_written_by(instruction, id);
      });
      if (instruction.op == Op::Call) result_.saved[at] = {in_use(false) & ~machine_.preserved, in_use(true)};
      if (instruction.has_result() && intervals_[instruction.result].start == position_of(at))
        start(instruction.result, instruction.operands[0]);
    }
    for (std::uint32_t id = 0; id < intervals_.size(); ++id) {
      if (result_.places[id].is_in_register && !is_float(id))
        result_.used_integers |= 1U << result_.places[id].index;
    }
    return std::move(result_);
  }

 private:
  /// Position 0 is before the first instruction.
  struct Interval {
    std::size_t start = 0;
    std::size_t end = 0;
    /// How often hot code reads or writes the register.
    std::size_t uses = 0;
  };

  static std::size_t position_of(std::size_t instruction) { return instruction + 1; }
  static bool is_written_by(const Instruction& instruction, std::uint32_t id) {
    return instruction.result == id;
  }
  bool is_float(std::uint32_t id) const { return program_.registers[id].is_float; }

  void find_intervals() {
    for (std::size_t at = 0; at < program_.instructions.size(); ++at) {
      const Instruction& instruction = program_.instructions[at];
      const std::size_t heat = instruction.cold_depth == 0 ? 1 : 0;
      hot_before_.push_back(hot_before_.back() + heat);
      calls_before_.push_back(calls_before_.back() + (instruction.op == Op::Call ? heat : 0));
      const auto touch = [&](std::uint32_t id) {
        intervals_[id].end = position_of(at);
        intervals_[id].uses += heat;
      };
      std::ranges::for_each(instruction.inputs(), touch);
      if (intervals_[instruction.result].start == 0) intervals_[instruction.result].start = position_of(at);
      touch(instruction.result);
    }
    // A value from before a loop must last through all its iterations.
    for (const auto& [head, end] : loops_of(program_)) {
      for (const Instruction& instruction : std::span(program_.instructions).subspan(head, end + 1 - head)) {
        const auto extend = [&, head = head, end = end](std::uint32_t id) {
          Interval& interval = intervals_[id];
          if (interval.start < position_of(head)) interval.end = std::max(interval.end, position_of(end + 1));
        };
        std::ranges::for_each(instruction.inputs(), extend);
        extend(instruction.result);
      }
    }
    hot_before_.push_back(hot_before_.back());
    calls_before_.push_back(calls_before_.back());
  }

  RegisterSet in_use(bool floats) const {
    RegisterSet used = 0;
    for (const std::uint32_t id : active_)
      used |= is_float(id) == floats ? 1U << result_.places[id].index : 0;
    return used;
  }

  /// How much a machine register saves for each hot instruction that it is held through.
  double worth(std::uint32_t id) const {
    const Interval& interval = intervals_[id];
    return static_cast<double>(interval.uses) /
           static_cast<double>(hot_before_[interval.end] - hot_before_[interval.start] + 1);
  }

  void spill(std::uint32_t id) { result_.places[id] = {false, result_.stack_words++}; }

  void assign(std::uint32_t id, std::uint32_t machine_register) {
    result_.places[id] = {true, machine_register};
    active_.push_back(id);
    if (!is_float(id)) taken_ |= 1U << machine_register;
  }

  // Taking the register of the first operand, `hint`, saves a move.
  void start(std::uint32_t id, std::uint32_t hint) {
    const Interval& interval = intervals_[id];
    const std::size_t calls =
        interval.end > interval.start ? calls_before_[interval.end - 1] - calls_before_[interval.start] : 0;
    const RegisterSet preserved = is_float(id) ? 0 : machine_.preserved;
    RegisterSet allowed = is_float(id) ? machine_.floats : machine_.integers;
    if (2 * calls >= std::max<std::size_t>(interval.uses, 1)) allowed &= preserved;
    // The first use of a preserved register costs every run a push and a pop.
    if (interval.uses == 0) allowed &= ~preserved | taken_;

    const RegisterSet free = allowed & ~in_use(is_float(id));
    const Allocation::Place& hinted = result_.places[hint];
    const RegisterSet same = hinted.is_in_register && is_float(hint) == is_float(id) ? 1U << hinted.index : 0;
    for (const RegisterSet liked : {calls == 0 ? 0 : preserved, same, ~preserved, taken_, allowed}) {
      if ((free & liked) != 0) return assign(id, std::countr_zero(free & liked));
    }
    auto cheapest = active_.end();
    for (auto other = active_.begin(); other != active_.end(); ++other) {
      if (is_float(*other) == is_float(id) && (allowed >> result_.places[*other].index & 1U) != 0 &&
          worth(*other) < worth(cheapest == active_.end() ? id : *cheapest))
        cheapest = other;
    }
    if (cheapest == active_.end()) return spill(id);
    const std::uint32_t machine_register = result_.places[*cheapest].index;
    spill(*cheapest);
    active_.erase(cheapest);
    assign(id, machine_register);
  }

  const Program& program_;
  MachineRegisters machine_;
  std::vector<Interval> intervals_;
  // How many hot instructions, and hot calls, there are up to each position.
  std::vector<std::size_t> hot_before_{0};
  std::vector<std::size_t> calls_before_{0};
  /// The live registers that are in machine registers.
  std::vector<std::uint32_t> active_;
  RegisterSet taken_ = 0;
  Allocation result_;
};

}  // namespace

Allocation allocate_registers(const Program& program, const MachineRegisters& machine) {
  return LinearScan(program, machine).allocate();
}

}  // namespace weir::ir
