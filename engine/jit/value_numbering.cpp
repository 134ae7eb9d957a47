// The pass that folds constants and shares equal expressions, by value numbering.

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "jit/builder.hpp"
#include "jit/dominators.hpp"
#include "jit/passes.hpp"

namespace weir::ir {

namespace {

using Id = std::uint32_t;

// A register that is written more than once is a variable. Any other has one value, and so a value number.
class ValueNumbering {
 public:
  explicit ValueNumbering(Program& program)
      : program_(program),
        dominators_(program.label_count),
        is_carried_(carried_registers(program)),
        is_loop_head_(program.label_count) {
    for (Id id = 0; id < program.registers.size(); ++id) add_value(id);
    for (const Instruction& instruction : program.instructions)
      values_[instruction.result].writes += instruction.has_result() ? 1 : 0;
    for (const Loop& loop : loops_of(program)) is_loop_head_[program.instructions[loop.head].label.id] = true;
  }

  void run() {
    for (Instruction in : std::exchange(program_.instructions, {})) {
      if (in.op == Op::Bind) {
        dominators_.bind(in.label);
        if (is_loop_head_[in.label.id]) memory_.clear();
      }
      if (!dominators_.is_reachable()) continue;
      for (Id& input : in.inputs()) input = current_value(input);
      if (!simplify(in)) continue;
      if (in.may_jump()) dominators_.branch_to(in.label);
      if (in.op == Op::Jump || in.op == Op::Return) dominators_.end_path();
      remember(in);
      program_.instructions.push_back(in);
    }
  }

 private:
  /// A register, and the block from which on it has a certain value.
  struct Known {
    Id value;
    Dominators::Block block;
  };

  /// The comparison that a register holds the result of, or its negation.
  struct Test {
    Condition condition;
    Id a;
    Id b;
    bool is_negated = false;
  };

  struct Value {
    Id number;
    /// The register to read in its place.
    Id replacement;
    std::uint32_t writes = 0;
    /// For a variable: what was last assigned to it.
    std::optional<Known> assigned = {};
    std::optional<Test> test = {};
    /// For a float: the integer that it was converted from.
    std::optional<Id> integer = {};
  };

  /// An operation, and the value numbers of its operands.
  using Key = std::array<std::uint64_t, 3>;

  struct Word {
    Id base;
    std::int64_t offset;
    Known known;
  };

  void add_value(Id id) {
    Id number = id;
    if (const Register& added = program_.registers[id]; added.constant_bits)
      number = constants_.try_emplace({*added.constant_bits, added.is_float}, id).first->second;
    values_.push_back({number, id});
  }

  Id constant(std::int64_t bits, bool is_float = false) {
    program_.registers.push_back({is_float, bits});
    add_value(static_cast<Id>(values_.size()));
    return values_.back().number;
  }

  std::optional<std::int64_t> bits_of(Id id) const { return program_.registers[id].constant_bits; }
  bool is_float(Id id) const { return program_.registers[id].is_float; }
  bool is_variable(Id id) const { return values_[id].writes > 1; }
  bool reads_variable(const Instruction& in) const {
    return std::ranges::any_of(in.inputs(), [&](Id input) { return is_variable(input); });
  }
  bool holds(const Known& known) const { return dominators_.dominates(known.block); }

  Id current_value(Id id) const {
    const Value& value = values_[id];
    return value.assigned && holds(*value.assigned) ? value.assigned->value : value.replacement;
  }

  Key key_of(Op op, const Instruction& in) const {
    const auto pair = [&](std::size_t first) {
      return std::uint64_t{values_[in.operands[first]].number} << 32U |
             values_[in.operands[first + 1]].number;
    };
    const std::uint64_t kind = to_word(op) << 24 | to_word(in.condition) << 16 | to_word(in.width) << 8 |
                               to_word(op != Op::Compare && is_float(in.result));
    return {kind, pair(0), op == Op::Load ? in.immediate : pair(2)};
  }

  std::optional<Id> computed(Op op, const Instruction& in) const {
    if (reads_variable(in)) return std::nullopt;
    const auto found = computed_.find(key_of(op, in));
    return found != computed_.end() && holds(found->second) ? std::optional(found->second.value)
                                                            : std::nullopt;
  }

  /// Rewrites the instruction. Returns false if it is not needed at all.
  bool simplify(Instruction& in) {
    if (in.is_branch() || in.op == Op::Select) use_test_directly(in);
    if ((in.is_branch() || in.op == Op::Compare) && values_[in.operands[0]].integer &&
        bits_of(in.operands[1]) == 0)
      in.operands = {*values_[in.operands[0]].integer, constant(0)};
    if (in.is_branch()) {
      const std::optional<bool> is_met = outcome_of(in);
      if (!is_met) return true;
      if (*is_met != (in.op == Op::BranchIf)) return false;
      in = {.op = Op::Jump, .cold_depth = in.cold_depth, .label = in.label};
    }
    if (!in.has_result() || in.op == Op::Call || is_variable(in.result)) return true;
    const std::optional<Id> same = value_of(in);
    if (!same) {
      reduce_strength(in);
      return true;
    }
    if (!is_variable(*same)) {
      values_[in.result].replacement = *same;
      return false;
    }
    in = {.op = Op::Move,
          .result = in.result,
          .operands = {*same},
          .operand_count = 1,
          .cold_depth = in.cold_depth};
    return true;
  }

  // Turns a test of a comparison's result into that comparison.
  void use_test_directly(Instruction& in) const {
    const std::optional<Test>& test = values_[in.operands[0]].test;
    const std::optional<std::int64_t> other = bits_of(in.operands[1]);
    const bool tests_true = (in.condition == Condition::NotEqual && other == 0) ||
                            (in.condition == Condition::SharesBits && other == -1);
    if (!test || (!tests_true && !(in.condition == Condition::Equal && other == 0))) return;
    in.condition = test->condition;
    in.operands[0] = test->a;
    in.operands[1] = test->b;
    if (tests_true != test->is_negated) return;
    if (in.op == Op::Select) return std::swap(in.operands[2], in.operands[3]);
    in.op = in.op == Op::BranchIf ? Op::BranchUnless : Op::BranchIf;
  }

  static Instruction comparison_in(const Instruction& in) {
    return {.op = Op::Compare,
            .operands = {in.operands[0], in.operands[1]},
            .operand_count = 2,
            .condition = in.condition};
  }

  std::optional<bool> outcome_of(const Instruction& in) const {
    const auto a = bits_of(in.operands[0]);
    const auto b = bits_of(in.operands[1]);
    if (a && b) return meets(in.condition, *a, *b, is_float(in.operands[0]));
    const std::optional<Id> earlier = computed(Op::Compare, comparison_in(in));
    const auto outcome = earlier ? bits_of(*earlier) : std::nullopt;
    return outcome ? std::optional(*outcome != 0) : std::nullopt;
  }

  /// Returns a register that has the instruction's result already, if there is one.
  std::optional<Id> value_of(const Instruction& in) {
    const Id a = in.operands[0];
    const Id b = in.operands[1];
    if (in.op == Op::Load) return in.is_pure ? std::nullopt : stored_value(in);
    if (in.op == Op::Compare || in.op == Op::Select) {
      if (const std::optional<bool> is_met = outcome_of(in))
        return in.op == Op::Select ? in.operands[*is_met ? 2 : 3] : constant(to_word(*is_met));
      if (in.op == Op::Select && values_[in.operands[2]].number == values_[in.operands[3]].number)
        return in.operands[2];
      const bool tests_true = in.condition == Condition::SharesBits && bits_of(b) == -1;
      return in.op == Op::Compare && tests_true && values_[a].test ? a : computed(in.op, in);
    }
    const bool divides = in.op == Op::Divide || in.op == Op::Remainder;
    if (bits_of(a) && (in.operand_count == 1 || bits_of(b)) && (!divides || bits_of(b) > 0)) {
      const auto result = evaluate(in.op, *bits_of(a), bits_of(b).value_or(0));
      // Which NaN comes out depends on how the processor is asked, so that is left to it.
      if (result && !(is_float(in.result) && std::isnan(from_word<double>(*result))))
        return constant(*result, is_float(in.result));
    }
    if (in.op == Op::Move && is_float(a) == is_float(in.result)) return a;
    if (const std::optional<Id> unchanged = identity(in.op, a, b)) return unchanged;
    return computed(in.op, in);
  }

  std::optional<Id> identity(Op op, Id a, Id b) const {
    const auto other_than = [&](std::int64_t neutral) {
      return bits_of(b) == neutral   ? std::optional(a)
             : bits_of(a) == neutral ? std::optional(b)
                                     : std::nullopt;
    };
    switch (op) {
      case Op::Add:
      case Op::AddChecked:
      case Op::Or:
      case Op::Xor: return other_than(0);
      case Op::Multiply:
      case Op::MultiplyChecked: return other_than(1);
      case Op::And: return bits_of(a) == 0 ? a : bits_of(b) == 0 ? b : other_than(-1);
      case Op::Subtract:
      case Op::SubtractChecked:
      case Op::ShiftLeft:
      case Op::ShiftRight: return bits_of(b) == 0 ? std::optional(a) : std::nullopt;
      default: return std::nullopt;
    }
  }

  // Dividing by a power of two gives exactly what multiplying by its inverse does.
  void reduce_strength(Instruction& in) {
    const std::optional<std::int64_t> bits = bits_of(in.operands[1]);
    if (in.op != Op::FloatDivide || !bits) return;
    int exponent = 0;
    const auto divisor = from_word<double>(*bits);
    if (std::frexp(divisor, &exponent) != 0.5 || !std::isnormal(1 / divisor)) return;
    in.op = Op::FloatMultiply;
    in.operands[1] = constant(to_word(1 / divisor), /*is_float=*/true);
  }

  std::optional<Id> stored_value(const Instruction& load) const {
    for (const auto& [base, offset, known] : memory_) {
      if (base == values_[load.operands[0]].number && offset == load.immediate && load.width == Width::I64 &&
          is_float(known.value) == is_float(load.result) && holds(known))
        return known.value;
    }
    return std::nullopt;
  }

  // Any two bases may point to the same memory, so a store forgets all that is known through other bases.
  void remember_store(const Instruction& store) {
    const Id base = values_[store.operands[0]].number;
    std::erase_if(memory_, [&](const Word& word) {
      return word.base != base || std::abs(word.offset - store.immediate) < 8;
    });
    if (store.width == Width::I64 && !reads_variable(store))
      remember_word(base, store.immediate, store.operands[1]);
  }

  void remember_word(Id base, std::int64_t offset, Id value) {
    constexpr std::size_t kMaxWords = 16;
    if (memory_.size() == kMaxWords) memory_.erase(memory_.begin());
    memory_.push_back({base, offset, {value, dominators_.current()}});
  }

  void remember(const Instruction& in) {
    const Dominators::Block here = dominators_.current();
    if (in.op == Op::Store) return remember_store(in);
    if (in.op == Op::Call) return memory_.clear();
    if (is_variable(in.result)) {
      const bool is_known = !reads_variable(in) && !is_carried_[in.result];
      values_[in.result].assigned = is_known ? assigned_by(in) : std::nullopt;
    } else if (reads_variable(in)) {
      return;
    } else if (in.is_branch()) {
      computed_[key_of(Op::Compare, comparison_in(in))] = {constant(to_word(in.op == Op::BranchUnless)),
                                                           here};
    } else if (in.op == Op::Load && in.is_pure) {
      // Loading again is cheaper than holding a register, but equal loads still make equal expressions.
      values_[in.result].number =
          computed_.try_emplace(key_of(in.op, in), Known{in.result, 0}).first->second.value;
    } else if (in.op == Op::Load) {
      if (in.width == Width::I64) remember_word(values_[in.operands[0]].number, in.immediate, in.result);
    } else if (in.has_result()) {
      computed_[key_of(in.op, in)] = {in.result, here};
      values_[in.result].test = test_in(in);
      if (in.op == Op::IntToFloat) values_[in.result].integer = in.operands[0];
    }
  }

  std::optional<Known> assigned_by(const Instruction& in) const {
    if (in.op != Op::Move || is_float(in.result) != is_float(in.operands[0])) return std::nullopt;
    return Known{in.operands[0], dominators_.current()};
  }

  std::optional<Test> test_in(const Instruction& in) const {
    if (in.op == Op::Compare) return Test{in.condition, in.operands[0], in.operands[1]};
    std::optional<Test> test = values_[in.operands[0]].test;
    if (in.op != Op::Xor || bits_of(in.operands[1]) != 1 || !test) return std::nullopt;
    test->is_negated = !test->is_negated;
    return test;
  }

  Program& program_;
  Dominators dominators_;
  std::vector<bool> is_carried_;
  std::vector<bool> is_loop_head_;
  std::vector<Value> values_;
  boost::unordered_flat_map<std::pair<std::int64_t, bool>, Id> constants_;
  boost::unordered_flat_map<Key, Known> computed_;
  /// The words of memory whose values are in registers.
  std::vector<Word> memory_;
};

}  // namespace

void fold_and_share(Program& program) { ValueNumbering(program).run(); }

}  // namespace weir::ir
