#include "jit/x86_backend.hpp"

#ifdef __x86_64__

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include <asmjit/x86.h>
#include <fmt/core.h>

#include <weir/error.hpp>

#include "jit/interpreter.hpp"
#include "jit/register_allocation.hpp"

namespace weir::ir {
namespace {

namespace x86 = asmjit::x86;
using x86::CondCode;
namespace Inst = x86::Inst;

// rax, rcx, rdx, xmm14 and xmm15 are scratch, and rdi holds the context.
constexpr RegisterSet kPreserved = 0b1111'0000'0010'1000;
constexpr MachineRegisters kRegisters{kPreserved | 0b0000'1111'0100'0000, kPreserved, 0x3FFF};
constexpr x86::Gp kContextRegister = x86::rdi;
constexpr x86::Xmm kFloatScratch = x86::xmm15;
constexpr std::uint32_t kRegistersOfAKind = 16;

void check(asmjit::Error error) {
  if (error == asmjit::kErrorOk) return;
  throw Error(fmt::format("cannot generate machine code: {}; WEIR_KERNELS=interpreted does without",
                          asmjit::DebugUtils::errorAsString(error)));
}

// Keeps the first error, so that emitting needs no check after each instruction.
struct FirstError final : asmjit::ErrorHandler {
  asmjit::Error error = asmjit::kErrorOk;

  void handleError(asmjit::Error latest, const char* /*message*/, asmjit::BaseEmitter* /*origin*/) override {
    if (error == asmjit::kErrorOk) error = latest;
  }
};

CondCode integer_code(Condition condition) {
  switch (condition) {
    case Condition::Equal: return CondCode::kE;
    case Condition::Less: return CondCode::kL;
    case Condition::LessEqual: return CondCode::kLE;
    case Condition::Greater: return CondCode::kG;
    case Condition::GreaterEqual: return CondCode::kGE;
    case Condition::Below: return CondCode::kB;
    default: return CondCode::kNE;
  }
}

template <class Visit>
void for_each_in(RegisterSet registers, const Visit& visit) {
  for (; registers != 0; registers &= registers - 1)
    visit(static_cast<std::uint32_t>(std::countr_zero(registers)));
}

/// Translates one Program to machine code. Its stack frame has a word for each machine register, in which a
/// call saves it, and then the values that have no register.
class Translator {
 public:
  Translator(const Program& program, std::int64_t context, asmjit::CodeHolder& code)
      : program_(program),
        allocation_(allocate_registers(program, kRegisters)),
        context_(context),
        as_(&code) {}

  void translate() {
    for (std::uint32_t i = 0; i < program_.label_count; ++i) labels_.push_back(as_.newLabel());
    for_each_in(pushed(), [&](std::uint32_t index) { as_.push(x86::gpq(index)); });
    as_.sub(x86::rsp, frame_size());

    std::vector<const Instruction*> order;
    for (const Instruction& instruction : program_.instructions) {
      order.push_back(&instruction);
      for (const std::uint32_t input : instruction.inputs()) ++reads_[input];
    }
    if (reads_[Program::kFirst.id] != 0) put(Program::kFirst.id, x86::rsi);
    if (reads_[Program::kSecond.id] != 0) put(Program::kSecond.id, x86::rdx);
    std::ranges::stable_sort(order, {}, &Instruction::cold_depth);
    for (auto next = order.begin(); next != order.end();) {
      const Instruction& in = **next++;
      const auto past_labels =
          in.op == Op::Jump
              ? std::find_if(next, order.end(), [](auto* later) { return later->op != Op::Bind; })
              : next;
      if (std::none_of(next, past_labels, [&](auto* bind) { return bind->label.id == in.label.id; }))
        translate(in);
      if (in.op != Op::Load) folded_.first = Program::kContext.id;
    }

    // andpd and xorpd read 16 aligned bytes.
    as_.align(asmjit::AlignMode::kData, 16);
    for (const auto& [bits, label] : constants_) {
      as_.bind(label);
      as_.embedInt64(bits, 2);
    }
  }

 private:
  RegisterSet pushed() const { return allocation_.used_integers & kPreserved; }
  // A call needs the stack aligned to 16 bytes.
  std::uint32_t frame_size() const {
    const std::uint32_t words = 2 * kRegistersOfAKind + allocation_.stack_words;
    return 8 * (words + (words + std::popcount(pushed()) + 1) % 2);
  }
  static x86::Mem stack_word(std::uint32_t index) {
    return x86::qword_ptr(x86::rsp, static_cast<std::int32_t>(8 * index));
  }

  bool is_float(std::uint32_t id) const { return program_.registers[id].is_float; }
  std::optional<std::int64_t> constant(std::uint32_t id) const {
    return program_.registers[id].constant_bits;
  }

  /// Where a value lies: in a register, on the stack, or among the constants after the code.
  asmjit::Operand place(std::uint32_t id) {
    if (id == Program::kContext.id) return kContextRegister;
    if (id == folded_.first) return folded_.second;
    if (const auto bits = constant(id)) {
      const auto [entry, is_new] = constants_.try_emplace(*bits);
      if (is_new) entry->second = as_.newLabel();
      return x86::qword_ptr(entry->second);
    }
    const auto [is_in_register, index] = allocation_.places[id];
    if (!is_in_register) return stack_word(2 * kRegistersOfAKind + index);
    return is_float(id) ? asmjit::Operand(x86::xmm(index)) : x86::gpq(index);
  }

  asmjit::Operand place_or_immediate(std::uint32_t id) {
    const auto bits = constant(id);
    return bits && std::in_range<std::int32_t>(*bits) ? asmjit::Imm(*bits) : place(id);
  }

  // Copies bits between a register and any place, and leaves the flags alone.
  void copy(const asmjit::Operand& to, const asmjit::Operand& from) {
    if (to == from) return;
    const int floats = (x86::Reg::isXmm(to) ? 1 : 0) + (x86::Reg::isXmm(from) ? 1 : 0);
    const bool has_memory = to.isMem() || from.isMem();
    as_.emit(floats == 0   ? Inst::kIdMov
             : floats == 2 ? Inst::kIdMovaps
             : has_memory  ? Inst::kIdMovsd
                           : Inst::kIdMovq,
             to, from);
  }

  template <class Machine>
  Machine get(const Machine& to, std::uint32_t id) {
    const auto bits = constant(id);
    copy(to, bits && to.isGp() ? asmjit::Imm(*bits) : place(id));
    return to;
  }
  void put(std::uint32_t id, const asmjit::Operand& from) { copy(place(id), from); }

  /// The value's own register if it has one of that kind, and otherwise `scratch`.
  template <class Machine>
  Machine own_or(std::uint32_t id, const Machine& scratch) {
    if (constant(id)) return scratch;
    const asmjit::Operand own = place(id);
    return own.isReg() && own.as<x86::Reg>().isXmm() == scratch.isXmm() ? own.as<Machine>() : scratch;
  }
  x86::Gp gp(std::uint32_t id, const x86::Gp& scratch = x86::rax) { return get(own_or(id, scratch), id); }
  x86::Xmm xmm(std::uint32_t id, const x86::Xmm& scratch = kFloatScratch) {
    return get(own_or(id, scratch), id);
  }
  x86::Gp result_gp(const Instruction& in) { return own_or<x86::Gp>(in.result, x86::rax); }
  x86::Xmm result_xmm(const Instruction& in) { return own_or(in.result, kFloatScratch); }

  // Stores a register, a constant or a word of the stack, to 8 bytes of memory.
  void store_word(const x86::Mem& to, std::uint32_t id) {
    const asmjit::Operand value = place_or_immediate(id);
    copy(to, value.isMem() ? get<x86::Gp>(x86::rdx, id) : value);
  }

  void move(const Instruction& in) {
    const asmjit::Operand to = place(in.result);
    if (to.isMem()) return store_word(to.as<x86::Mem>(), in.operands[0]);
    get(to.as<x86::Reg>(), in.operands[0]);
  }

  x86::Mem memory(const Instruction& in) {
    const std::uint32_t size = in.width == Width::U8 ? 1 : in.width >= Width::I64 ? 8 : 4;
    // Most constant addresses lie near the context. They are addressed relative to it, which saves a move.
    if (const auto base = constant(in.operands[0])) {
      if (const std::int64_t distance = *base + in.immediate - context_;
          std::in_range<std::int32_t>(distance))
        return x86::ptr(kContextRegister, static_cast<std::int32_t>(distance), size);
    }
    return x86::ptr(gp(in.operands[0]), static_cast<std::int32_t>(in.immediate), size);
  }

  // Whether only the next instruction reads the loaded value, and can read it where it lies.
  bool can_fold(const Instruction& load) {
    const Instruction& next = (&load)[1];
    const bool compares = next.is_branch() || next.op == Op::Compare || next.op == Op::Select;
    const bool has_one_step =
        next.op >= Op::Add && next.op <= Op::IntToFloat && next.op != Op::FloatAnd && next.op != Op::FloatXor;
    const bool is_byte_test = load.width == Width::U8 && compares && next.operands[0] == load.result &&
                              next.condition <= Condition::NotEqual && constant(next.operands[1]) == 0;
    return (load.width == Width::I64 || is_byte_test) && (compares || has_one_step) &&
           reads_[load.result] == 1 && (next.operands[0] == load.result || next.operands[1] == load.result);
  }

  void load(const Instruction& in) {
    const x86::Mem from = memory(in);
    if (from.baseId() != x86::rax.id() && can_fold(in)) {
      folded_ = {in.result, from};
      return;
    }
    if (is_float(in.result)) {
      as_.movsd(result_xmm(in), from);
      return put(in.result, result_xmm(in));
    }
    const x86::Gp result = result_gp(in);
    switch (in.width) {
      case Width::U8: as_.movzx(result.r32(), from); break;
      case Width::I32: as_.movsxd(result, from); break;
      case Width::U32: as_.mov(result.r32(), from); break;
      case Width::I64:
      case Width::Overread: as_.mov(result, from); break;
    }
    put(in.result, result);
  }

  void store(const Instruction& in) {
    const x86::Mem to = memory(in);
    if (in.width == Width::I64) return store_word(to, in.operands[1]);
    if (const auto bits = constant(in.operands[1]))
      return copy(to, asmjit::Imm(in.width == Width::U8 ? *bits & 0xFF : static_cast<std::int32_t>(*bits)));
    const x86::Gp value = gp(in.operands[1], x86::rdx);
    copy(to, in.width == Width::U8 ? x86::Gp(value.r8()) : x86::Gp(value.r32()));
  }

  // x86 overwrites its first operand, so the result's register cannot be used if the second needs it.
  template <class Machine>
  void two_address(asmjit::InstId id, const Instruction& in, const Machine& scratch,
                   const asmjit::Operand& second) {
    const Machine own = own_or(in.result, scratch);
    const bool is_needed = second.isMem() ? own.isGp() && second.as<x86::Mem>().baseId() == own.id()
                                          : second == own && in.operands[0] != in.operands[1];
    const Machine result = get(is_needed ? scratch : own, in.operands[0]);
    as_.emit(id, result, second);
    put(in.result, result);
  }

  void arithmetic(asmjit::InstId id, Instruction in) {
    if (id != Inst::kIdSub && (constant(in.operands[0]) || in.operands[0] == folded_.first ||
                               place(in.result) == place_or_immediate(in.operands[1])))
      std::swap(in.operands[0], in.operands[1]);
    const asmjit::Operand second = place_or_immediate(in.operands[1]);
    if (second.isImm() && id == Inst::kIdImul) {
      as_.emit(id, result_gp(in), gp(in.operands[0]), second);
      put(in.result, result_gp(in));
    } else if (in.op == Op::Add && !second.isMem()) {
      const x86::Gp base = gp(in.operands[0]);
      as_.lea(result_gp(in), second.isImm() ? x86::ptr(base, second.as<asmjit::Imm>().valueAs<std::int32_t>())
                                            : x86::ptr(base, second.as<x86::Gp>()));
      put(in.result, result_gp(in));
    } else {
      two_address<x86::Gp>(id, in, x86::rax, second);
    }
    if (in.is_checked()) as_.jo(labels_[in.label.id]);
  }

  void shift(asmjit::InstId id, const Instruction& in) {
    const auto count = constant(in.operands[1]);
    two_address<x86::Gp>(
        id, in, x86::rax,
        count ? asmjit::Operand(asmjit::Imm(*count & 63)) : get<x86::Gp>(x86::rcx, in.operands[1]).r8());
  }

  void multiply_fold(const Instruction& in) {
    get<x86::Gp>(x86::rax, in.operands[0]);
    as_.emit(Inst::kIdMul, x86::rdx, x86::rax, place(in.operands[1]));
    as_.xor_(x86::rax, x86::rdx);
    put(in.result, x86::rax);
  }

  void divide(const Instruction& in) {
    get<x86::Gp>(x86::rax, in.operands[0]);
    as_.cqo(x86::rdx, x86::rax);
    as_.emit(Inst::kIdIdiv, x86::rdx, x86::rax, place(in.operands[1]));
    put(in.result, in.op == Op::Divide ? x86::rax : x86::rdx);
  }

  void to_integer(asmjit::InstId id, const Instruction& in) {
    as_.emit(id, result_gp(in), place(in.operands[0]));
    put(in.result, result_gp(in));
  }

  void float_arithmetic(asmjit::InstId id, const Instruction& in) {
    two_address(id, in, kFloatScratch, place(in.operands[1]));
  }

  void float_bits(asmjit::InstId id, const Instruction& in) {
    const std::uint32_t second = in.operands[1];
    two_address(id, in, kFloatScratch, constant(second) ? place(second) : xmm(second, x86::xmm14));
  }

  void square_root(const Instruction& in) {
    const x86::Xmm result = get(result_xmm(in), in.operands[0]);
    as_.sqrtsd(result, result);
    put(in.result, result);
  }

  void int_to_float(const Instruction& in) {
    const x86::Xmm result = result_xmm(in);
    as_.xorps(result, result);  // breaks the false dependency on the old value
    as_.emit(Inst::kIdCvtsi2sd, result, place(in.operands[0]));
    put(in.result, result);
  }

  bool tests_float_equality(const Instruction& in) const {
    return is_float(in.operands[0]) &&
           (in.condition == Condition::Equal || in.condition == Condition::NotEqual);
  }

  // Sets the flags, and returns the condition code under which the instruction's condition holds.
  CondCode compare(const Instruction& in) {
    const std::uint32_t a = in.operands[0];
    const std::uint32_t b = in.operands[1];
    if (!is_float(a)) {
      const asmjit::Operand second = place_or_immediate(b);
      const asmjit::Operand first = second.isImm() && !constant(a) ? place(a) : gp(a);
      if (first.isReg() && constant(b) == 0 && in.condition <= Condition::NotEqual) {
        as_.emit(Inst::kIdTest, first, first);
      } else if (in.condition != Condition::SharesBits) {
        as_.emit(Inst::kIdCmp, first, second);
      } else {
        as_.emit(Inst::kIdTest, second.isMem() ? second : first, second.isMem() ? first : second);
      }
      return integer_code(in.condition);
    }
    if (tests_float_equality(in)) {
      as_.emit(Inst::kIdCmpsd, get(kFloatScratch, a), place(b), asmjit::Imm(x86::CmpImm::kEQ));
      as_.movd(x86::eax, kFloatScratch);
      as_.test(x86::eax, x86::eax);
      return in.condition == Condition::Equal ? CondCode::kNE : CondCode::kE;
    }
    // A NaN sets the carry flag, so only "above" and "above or equal" are false for it.
    const bool swapped = in.condition == Condition::Less || in.condition == Condition::LessEqual;
    as_.emit(Inst::kIdUcomisd, xmm(swapped ? b : a), place(swapped ? a : b));
    return in.condition == Condition::Less || in.condition == Condition::Greater ? CondCode::kA
                                                                                 : CondCode::kAE;
  }

  void branch(const Instruction& in) {
    const asmjit::Label target = labels_[in.label.id];
    if (!tests_float_equality(in)) {
      const CondCode met = compare(in);
      return check(as_.j(in.op == Op::BranchIf ? met : x86::negateCond(met), target));
    }
    // A NaN sets the parity flag, and also the zero flag.
    as_.emit(Inst::kIdUcomisd, xmm(in.operands[0]), place(in.operands[1]));
    const bool jumps_if_equal = (in.op == Op::BranchIf) == (in.condition == Condition::Equal);
    const asmjit::Label after = as_.newLabel();
    jumps_if_equal ? as_.short_().jp(after) : as_.jp(target);
    if (jumps_if_equal || in.operands[0] != in.operands[1])
      as_.j(jumps_if_equal ? CondCode::kE : CondCode::kNE, target);
    as_.bind(after);
  }

  void compare_to_bool(const Instruction& in) {
    as_.xor_(x86::edx, x86::edx);
    as_.set(compare(in), x86::dl);
    put(in.result, x86::rdx);
  }

  void select(const Instruction& in) {
    const CondCode met = compare(in);
    const asmjit::Operand if_met = place(in.operands[2]);
    const x86::Gp result = get(if_met == result_gp(in) ? x86::Gp(x86::rax) : result_gp(in), in.operands[3]);
    if_met.isMem() ? as_.cmov(met, result, if_met.as<x86::Mem>())
                   : as_.cmov(met, result, if_met.as<x86::Gp>());
    put(in.result, result);
  }

  void call(const Instruction& in) {
    const Allocation::Saved& saved = allocation_.saved[&in - program_.instructions.data()];
    const auto for_each_saved = [&](const auto& visit) {
      for_each_in(saved.integers, [&](std::uint32_t index) { visit(x86::gpq(index), stack_word(index)); });
      for_each_in(saved.floats, [&](std::uint32_t index) {
        visit(x86::xmm(index), stack_word(kRegistersOfAKind + index));
      });
    };
    for_each_saved([&](const asmjit::Operand& machine, const x86::Mem& word) { copy(word, machine); });
    // In this order, no argument overwrites a register that a later one is read from.
    const std::array<std::pair<std::size_t, x86::Gp>, kMaxOperands> arguments{
        {{2, x86::rdx}, {3, x86::rcx}, {1, x86::rax}, {0, x86::rdi}, {4, x86::r8}}};
    for (const auto& [index, machine] : arguments) {
      if (index >= in.operand_count) continue;
      const bool is_context_gone = index == 4 && in.operands[index] == Program::kContext.id;
      is_context_gone ? copy(machine, asmjit::Imm(context_))
                      : static_cast<void>(get(machine, in.operands[index]));
    }
    if (in.operand_count > 1) as_.mov(x86::rsi, x86::rax);
    as_.mov(x86::rax, in.immediate);
    as_.call(x86::rax);
    as_.mov(kContextRegister, context_);
    for_each_saved([&](const asmjit::Operand& machine, const x86::Mem& word) { copy(machine, word); });
    put(in.result, x86::rax);
  }

  void leave(const Instruction& in) {
    get<x86::Gp>(x86::rax, in.operands[0]);
    as_.add(x86::rsp, frame_size());
    for (std::uint32_t index = kRegistersOfAKind; index-- > 0;) {
      if ((pushed() >> index & 1U) != 0) as_.pop(x86::gpq(index));
    }
    as_.ret();
  }

  void translate(const Instruction& in) {
    switch (in.op) {
      case Op::Move: return move(in);
      case Op::Load: return load(in);
      case Op::Store: return store(in);
      case Op::Count: return check(as_.inc(memory(in)));
      case Op::MarkRecord: return;
      case Op::Prefetch: return check(as_.prefetcht0(memory(in)));
      case Op::Add:
      case Op::AddChecked: return arithmetic(Inst::kIdAdd, in);
      case Op::Subtract:
      case Op::SubtractChecked: return arithmetic(Inst::kIdSub, in);
      case Op::Multiply:
      case Op::MultiplyChecked: return arithmetic(Inst::kIdImul, in);
      case Op::And: return arithmetic(Inst::kIdAnd, in);
      case Op::Or: return arithmetic(Inst::kIdOr, in);
      case Op::Xor: return arithmetic(Inst::kIdXor, in);
      case Op::ShiftLeft: return shift(Inst::kIdShl, in);
      case Op::ShiftRight: return shift(Inst::kIdShr, in);
      case Op::ShiftRightSigned: return shift(Inst::kIdSar, in);
      case Op::MultiplyFold: return multiply_fold(in);
      // A processor that lacks tzcnt runs it as bsf, which has the same result for a value that is not 0.
      case Op::LowestBit: return to_integer(Inst::kIdTzcnt, in);
      case Op::Divide:
      case Op::Remainder: return divide(in);
      case Op::FloatAdd: return float_arithmetic(Inst::kIdAddsd, in);
      case Op::FloatSubtract: return float_arithmetic(Inst::kIdSubsd, in);
      case Op::FloatMultiply: return float_arithmetic(Inst::kIdMulsd, in);
      case Op::FloatDivide: return float_arithmetic(Inst::kIdDivsd, in);
      case Op::FloatMin: return float_arithmetic(Inst::kIdMinsd, in);
      case Op::FloatMax: return float_arithmetic(Inst::kIdMaxsd, in);
      case Op::FloatAnd: return float_bits(Inst::kIdAndpd, in);
      case Op::FloatXor: return float_bits(Inst::kIdXorpd, in);
      case Op::FloatSqrt: return square_root(in);
      case Op::IntToFloat: return int_to_float(in);
      case Op::FloatToInt: return to_integer(Inst::kIdCvtsd2si, in);
      case Op::Compare: return compare_to_bool(in);
      case Op::Select: return select(in);
      case Op::BranchIf:
      case Op::BranchUnless: return branch(in);
      case Op::Jump: return check(as_.jmp(labels_[in.label.id]));
      case Op::Bind: return check(as_.bind(labels_[in.label.id]));
      case Op::Call: return call(in);
      case Op::Return: return leave(in);
    }
  }

  const Program& program_;
  Allocation allocation_;
  std::int64_t context_;
  x86::Assembler as_;
  std::vector<asmjit::Label> labels_;
  /// How often each register is read.
  std::vector<std::uint32_t> reads_ = std::vector<std::uint32_t>(program_.registers.size());
  /// The latest load that was left to its reader, with its memory.
  std::pair<std::uint32_t, x86::Mem> folded_;
  std::map<std::int64_t, asmjit::Label> constants_;
};

class X86Backend final : public Backend {
 public:
  X86Backend(const void* context, Log& log) : context_(std::bit_cast<std::int64_t>(context)), log_(log) {}

  Code compile(Program program) override {
    if (lacks_executable_memory_) return interpreter_->compile(std::move(program));
    FirstError first;
    asmjit::CodeHolder code;
    check(code.init(runtime_->environment()));
    code.setErrorHandler(&first);
    Translator(program, context_, code).translate();
    check(first.error);
    if (Code::Entry entry = nullptr; runtime_->add(&entry, &code) == asmjit::kErrorOk)
      return {entry, nullptr, {nullptr, [runtime = runtime_, entry](void*) { runtime->release(entry); }}};
    lacks_executable_memory_ = true;
    log_.warning("the system refuses executable memory, so queries are interpreted, which is slower");
    return interpreter_->compile(std::move(program));
  }

 private:
  std::int64_t context_;
  Log& log_;
  bool lacks_executable_memory_ = false;
  std::shared_ptr<asmjit::JitRuntime> runtime_ = std::make_shared<asmjit::JitRuntime>();
  std::unique_ptr<Backend> interpreter_ = make_interpreter();
};

}  // namespace

std::unique_ptr<Backend> make_x86_backend(const void* context, Log& log) {
  return std::make_unique<X86Backend>(context, log);
}

}  // namespace weir::ir

#endif
