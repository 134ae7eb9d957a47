#include "jit/x86_backend.hpp"

#ifdef __x86_64__

#include <bit>
#include <utility>

#include <asmjit/x86.h>
#include <fmt/core.h>

#include <weir/error.hpp>

#include "jit/interpreter.hpp"

namespace weir::ir {
namespace {

namespace x86 = asmjit::x86;
using x86::CondCode;
namespace Inst = x86::Inst;

// Larger programs are interpreted: register allocation takes time and memory in proportion to registers times
// blocks.
constexpr std::size_t kMaxNativeInstructions = 20'000;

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

/// Translates one Program to asmjit instructions on virtual registers.
class Translator {
 public:
  Translator(const Program& program, std::int64_t context, asmjit::CodeHolder& code)
      : program_(program), context_(context), cc_(&code), registers_(program.registers.size()) {}

  void translate() {
    cc_.addDiagnosticOptions(asmjit::DiagnosticOptions::kValidateAssembler);
    asmjit::FuncNode* function = cc_.addFunc(asmjit::FuncSignatureT<std::int64_t, void*, void*>());
    const x86::Gp rows = cc_.newInt64();
    function->setArg(0, gp(Program::kContext.id));
    function->setArg(1, rows);
    for (const auto& [index, row] : program_.rows) {
      cc_.mov(gp(row.id), x86::qword_ptr(rows, static_cast<std::int32_t>(index * sizeof(void*))));
    }
    for (std::uint32_t i = 0; i < program_.label_count; ++i) labels_.push_back(cc_.newLabel());
    for (const Instruction& instruction : program_.instructions) translate(instruction);
    cc_.endFunc();
    check(cc_.finalize());
  }

 private:
  bool is_float(std::uint32_t id) const { return program_.registers[id].is_float; }
  std::optional<std::int64_t> constant(std::uint32_t id) const {
    return program_.registers[id].constant_bits;
  }

  // Returns a general-purpose register that holds the value `id`. A constant is loaded afresh at each use, so
  // that it holds no register in between.
  x86::Gp gp(std::uint32_t id) {
    if (const auto bits = constant(id)) {
      const x86::Gp loaded = cc_.newInt64();
      cc_.mov(loaded, *bits);
      return loaded;
    }
    if (!registers_[id].isValid()) registers_[id] = cc_.newInt64();
    return registers_[id].as<x86::Gp>();
  }

  x86::Xmm xmm(std::uint32_t id) {
    if (const auto bits = constant(id)) {
      const x86::Xmm loaded = cc_.newXmm();
      cc_.movsd(loaded, cc_.newInt64Const(asmjit::ConstPoolScope::kLocal, *bits));
      return loaded;
    }
    if (!registers_[id].isValid()) registers_[id] = cc_.newXmm();
    return registers_[id].as<x86::Xmm>();
  }

  asmjit::Operand gp_or_immediate(std::uint32_t id) {
    const auto bits = constant(id);
    if (bits && std::in_range<std::int32_t>(*bits)) return asmjit::Imm(*bits);
    return gp(id);
  }

  // The bits of an integer or float register, in a general-purpose register.
  x86::Gp word(std::uint32_t id) {
    if (!is_float(id) || constant(id)) return gp(id);
    // The value goes through a fresh register, which cannot have been spilled. Otherwise asmjit emits `movq
    // r64, m64`, which does not exist.
    const x86::Xmm fresh = cc_.newXmm();
    const x86::Gp bits = cc_.newInt64();
    cc_.movaps(fresh, xmm(id));
    cc_.movq(bits, fresh);
    return bits;
  }

  void move(std::uint32_t to, std::uint32_t from) {
    if (!is_float(to)) {
      cc_.emit(Inst::kIdMov, gp(to), is_float(from) ? asmjit::Operand(word(from)) : gp_or_immediate(from));
    } else if (is_float(from)) {
      cc_.movaps(xmm(to), xmm(from));
    } else {
      cc_.movq(xmm(to), gp(from));
    }
  }

  x86::Mem memory(const Instruction& in) {
    const std::uint32_t size = in.width == Width::U8 ? 1 : in.width == Width::I64 ? 8 : 4;
    // Most constant addresses lie near the context. They are addressed relative to it, which saves a
    // register.
    if (const auto base = constant(in.operands[0])) {
      if (const std::int64_t distance = *base + in.immediate - context_;
          std::in_range<std::int32_t>(distance))
        return x86::ptr(gp(Program::kContext.id), static_cast<std::int32_t>(distance), size);
    }
    return x86::ptr(gp(in.operands[0]), static_cast<std::int32_t>(in.immediate), size);
  }

  void load(const Instruction& in) {
    if (is_float(in.result)) {
      cc_.movsd(xmm(in.result), memory(in));
      return;
    }
    const x86::Gp result = gp(in.result);
    switch (in.width) {
      case Width::U8: cc_.movzx(result.r32(), memory(in)); break;
      case Width::I32: cc_.movsxd(result, memory(in)); break;
      case Width::U32: cc_.mov(result.r32(), memory(in)); break;
      case Width::I64: cc_.mov(result, memory(in)); break;
    }
  }

  void store(const Instruction& in) {
    if (is_float(in.operands[1])) {
      cc_.movsd(memory(in), xmm(in.operands[1]));
      return;
    }
    asmjit::Operand value = gp_or_immediate(in.operands[1]);
    if (value.isReg() && in.width != Width::I64) {
      const auto whole = value.as<x86::Gp>();
      value = in.width == Width::U8 ? x86::Gp(whole.r8()) : x86::Gp(whole.r32());
    }
    cc_.emit(Inst::kIdMov, memory(in), value);
  }

  void arithmetic(asmjit::InstId id, const Instruction& in) {
    const asmjit::Operand other = gp_or_immediate(in.operands[1]);
    if (id == Inst::kIdImul && other.isImm())
      return check(cc_.emit(id, gp(in.result), gp(in.operands[0]), other));
    move(in.result, in.operands[0]);
    cc_.emit(id, gp(in.result), other);
  }

  void add(const Instruction& in) {
    const asmjit::Operand other = gp_or_immediate(in.operands[1]);
    const x86::Gp base = gp(in.operands[0]);
    cc_.lea(gp(in.result), other.isImm() ? x86::ptr(base, other.as<asmjit::Imm>().valueAs<std::int32_t>())
                                         : x86::ptr(base, other.as<x86::Gp>()));
  }

  void checked(asmjit::InstId id, const Instruction& in) {
    arithmetic(id, in);
    cc_.jo(labels_[in.label.id]);
  }

  void shift(asmjit::InstId id, const Instruction& in) {
    move(in.result, in.operands[0]);
    if (const auto count = constant(in.operands[1])) {
      cc_.emit(id, gp(in.result), asmjit::Imm(*count & 63));
    } else {
      cc_.emit(id, gp(in.result), gp(in.operands[1]).r8());
    }
  }

  void multiply_fold(const Instruction& in) {
    const x86::Gp high = cc_.newInt64();
    move(in.result, in.operands[0]);
    cc_.mul(high, gp(in.result), gp(in.operands[1]));
    cc_.xor_(gp(in.result), high);
  }

  void divide(const Instruction& in) {
    const x86::Gp quotient = cc_.newInt64();
    const x86::Gp remainder = cc_.newInt64();
    const x86::Gp divisor = gp(in.operands[1]);
    cc_.mov(quotient, gp(in.operands[0]));
    cc_.cqo(remainder, quotient);
    cc_.idiv(remainder, quotient, divisor);
    cc_.mov(gp(in.result), in.op == Op::Divide ? quotient : remainder);
  }

  void float_arithmetic(asmjit::InstId id, const Instruction& in) {
    move(in.result, in.operands[0]);
    cc_.emit(id, xmm(in.result), xmm(in.operands[1]));
  }

  void int_to_float(const Instruction& in) {
    cc_.xorps(xmm(in.result), xmm(in.result));  // breaks the false dependency on the old value
    cc_.cvtsi2sd(xmm(in.result), gp(in.operands[0]));
  }

  // Sets the flags, and returns the condition code under which the instruction's condition holds.
  CondCode compare(const Instruction& in) {
    const std::uint32_t a = in.operands[0];
    const std::uint32_t b = in.operands[1];
    if (!is_float(a)) {
      const asmjit::InstId id = in.condition == Condition::SharesBits ? Inst::kIdTest : Inst::kIdCmp;
      cc_.emit(id, gp(a), gp_or_immediate(b));
      return integer_code(in.condition);
    }
    if (in.condition == Condition::Equal || in.condition == Condition::NotEqual) return float_equality(in);
    // A NaN sets the carry flag, so only "above" and "above or equal" are false for it.
    const bool swapped = in.condition == Condition::Less || in.condition == Condition::LessEqual;
    cc_.ucomisd(xmm(swapped ? b : a), xmm(swapped ? a : b));
    return in.condition == Condition::Less || in.condition == Condition::Greater ? CondCode::kA
                                                                                 : CondCode::kAE;
  }

  CondCode float_equality(const Instruction& in) {
    const bool equal = in.condition == Condition::Equal;
    const x86::Xmm a = xmm(in.operands[0]);
    if (in.operands[0] == in.operands[1]) {
      cc_.ucomisd(a, a);
      return equal ? CondCode::kNP : CondCode::kP;
    }
    const x86::Xmm mask = cc_.newXmm();
    const x86::Gp bits = cc_.newInt32();
    cc_.movaps(mask, a);
    cc_.cmpsd(mask, xmm(in.operands[1]), x86::CmpImm::kEQ);
    cc_.movd(bits, mask);
    cc_.test(bits, bits);
    return equal ? CondCode::kNE : CondCode::kE;
  }

  void compare_to_bool(const Instruction& in) {
    const x86::Gp result = gp(in.result);
    cc_.xor_(result.r32(), result.r32());
    cc_.set(compare(in), result.r8());
  }

  void select(const Instruction& in) {
    const x86::Gp if_met = gp(in.operands[2]);
    move(in.result, in.operands[3]);
    cc_.cmov(compare(in), gp(in.result), if_met);
  }

  void call(const Instruction& in) {
    asmjit::FuncSignatureBuilder signature;
    signature.setRetT<std::int64_t>();
    std::vector<x86::Gp> arguments;
    for (std::size_t i = 0; i < in.operand_count; ++i) {
      signature.addArgT<std::int64_t>();
      // Each argument gets its own register, as the same value may be passed twice.
      arguments.push_back(cc_.newInt64());
      cc_.mov(arguments.back(), word(in.operands[i]));
    }
    asmjit::InvokeNode* invoke = nullptr;
    check(cc_.invoke(&invoke, asmjit::Imm(in.immediate), signature));
    for (std::size_t i = 0; i < arguments.size(); ++i) invoke->setArg(i, arguments[i]);
    const x86::Gp result = is_float(in.result) ? cc_.newInt64() : gp(in.result);
    invoke->setRet(0, result);
    if (is_float(in.result)) cc_.movq(xmm(in.result), result);
  }

  void translate(const Instruction& in) {
    switch (in.op) {
      case Op::Move: return move(in.result, in.operands[0]);
      case Op::Load: return load(in);
      case Op::Store: return store(in);
      case Op::Add: return add(in);
      case Op::Subtract: return arithmetic(Inst::kIdSub, in);
      case Op::Multiply: return arithmetic(Inst::kIdImul, in);
      case Op::And: return arithmetic(Inst::kIdAnd, in);
      case Op::Or: return arithmetic(Inst::kIdOr, in);
      case Op::Xor: return arithmetic(Inst::kIdXor, in);
      case Op::ShiftLeft: return shift(Inst::kIdShl, in);
      case Op::ShiftRight: return shift(Inst::kIdShr, in);
      case Op::ShiftRightSigned: return shift(Inst::kIdSar, in);
      case Op::MultiplyFold: return multiply_fold(in);
      // A processor that lacks tzcnt runs it as bsf, which has the same result for a value that is not 0.
      case Op::LowestBit: return check(cc_.tzcnt(gp(in.result), gp(in.operands[0])));
      case Op::Divide:
      case Op::Remainder: return divide(in);
      case Op::AddChecked: return checked(Inst::kIdAdd, in);
      case Op::SubtractChecked: return checked(Inst::kIdSub, in);
      case Op::MultiplyChecked: return checked(Inst::kIdImul, in);
      case Op::FloatAdd: return float_arithmetic(Inst::kIdAddsd, in);
      case Op::FloatSubtract: return float_arithmetic(Inst::kIdSubsd, in);
      case Op::FloatMultiply: return float_arithmetic(Inst::kIdMulsd, in);
      case Op::FloatDivide: return float_arithmetic(Inst::kIdDivsd, in);
      case Op::FloatMin: return float_arithmetic(Inst::kIdMinsd, in);
      case Op::FloatMax: return float_arithmetic(Inst::kIdMaxsd, in);
      case Op::FloatAnd: return float_arithmetic(Inst::kIdAndpd, in);
      case Op::FloatXor: return float_arithmetic(Inst::kIdXorpd, in);
      case Op::IntToFloat: return int_to_float(in);
      case Op::FloatToInt: return check(cc_.cvtsd2si(gp(in.result), xmm(in.operands[0])));
      case Op::Compare: return compare_to_bool(in);
      case Op::Select: return select(in);
      case Op::BranchIf: return check(cc_.j(compare(in), labels_[in.label.id]));
      case Op::BranchUnless: return check(cc_.j(x86::negateCond(compare(in)), labels_[in.label.id]));
      case Op::Jump: return check(cc_.jmp(labels_[in.label.id]));
      case Op::Bind: return check(cc_.bind(labels_[in.label.id]));
      case Op::Call: return call(in);
      case Op::Return: return check(cc_.ret(gp(in.operands[0])));
    }
  }

  const Program& program_;
  std::int64_t context_;
  x86::Compiler cc_;
  std::vector<asmjit::BaseReg> registers_;
  std::vector<asmjit::Label> labels_;
};

class X86Backend final : public Backend {
 public:
  X86Backend(const void* context, Log& log) : context_(std::bit_cast<std::int64_t>(context)), log_(log) {}

  Code compile(const Program& program) override {
    if (lacks_executable_memory_ || program.instructions.size() > kMaxNativeInstructions)
      return interpreter_->compile(program);
    FirstError first;
    asmjit::CodeHolder code;
    check(code.init(runtime_.environment()));
    code.setErrorHandler(&first);
    Translator(program, context_, code).translate();
    check(first.error);
    Code compiled;
    if (runtime_.add(&compiled.entry, &code) == asmjit::kErrorOk) return compiled;
    lacks_executable_memory_ = true;
    log_.warning("the system refuses executable memory, so queries are interpreted, which is slower");
    return interpreter_->compile(program);
  }

 private:
  std::int64_t context_;
  Log& log_;
  bool lacks_executable_memory_ = false;
  asmjit::JitRuntime runtime_;
  std::unique_ptr<Backend> interpreter_ = make_interpreter();
};

}  // namespace

std::unique_ptr<Backend> make_x86_backend(const void* context, Log& log) {
  return std::make_unique<X86Backend>(context, log);
}

}  // namespace weir::ir

#endif
