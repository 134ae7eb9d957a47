// The intermediate representation (IR) of kernels: instructions and branches over an unbounded set of virtual
// registers. It knows nothing of SQL. A loop is a jump back to a label. Only a register that is first
// written before the loop carries a value from one iteration to the next.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace weir::ir {

/// A 64-bit register. It also holds pointers, bools as 0 or 1, and 32-bit integers, sign-extended.
struct Int {
  std::uint32_t id = 0;
};

struct Float {
  std::uint32_t id = 0;
};

struct Label {
  std::uint32_t id = 0;
};

/// Overread loads eight bytes of which only the first need belong to the object. They must lie in one page.
enum class Width : std::uint8_t { U8, I32, U32, I64, Overread };

/// On floats, every condition except NotEqual is false if an operand is NaN. The last two are for integers
/// only: Below is unsigned less-than, and SharesBits is `(a & b) != 0`.
enum class Condition : std::uint8_t {
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Below,
  SharesBits
};

enum class Op : std::uint8_t {
  Move,
  Load,        // from operand 0 + immediate
  Store,       // operand 1 to operand 0 + immediate
  Count,       // adds 1 to the word at operand 0 + immediate, which the kernel does not otherwise use
  Prefetch,    // operand 0 + immediate, which need not be a valid address
  MarkRecord,  // does nothing; see prefetch_records

  // Integer arithmetic, which wraps on overflow. A shift takes its count modulo 64.
  Add,
  Subtract,
  Multiply,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  ShiftRightSigned,
  MultiplyFold,  // the two halves of the unsigned 128-bit product, xored

  LowestBit,  // counts trailing zeros; the value must not be 0
  // The divisor must be neither 0 nor -1.
  Divide,
  Remainder,

  // Integer arithmetic that jumps to the label on overflow.
  AddChecked,
  SubtractChecked,
  MultiplyChecked,

  FloatAdd,
  FloatSubtract,
  FloatMultiply,
  FloatDivide,
  FloatMin,  // a < b ? a : b
  FloatMax,  // a > b ? a : b
  FloatAnd,  // bitwise
  FloatXor,
  FloatSqrt,
  IntToFloat,
  FloatToInt,  // to nearest, ties to even; the value must fit

  Compare,  // the result is 0 or 1
  Select,   // operand 2 if operands 0 and 1 meet the condition, else operand 3; integers only
  BranchIf,
  BranchUnless,
  Jump,
  Bind,  // places the label here
  Call,  // immediate is the Helper
  Return,
};

constexpr std::size_t kMaxOperands = 5;

/// A C++ function that a kernel calls. Floats are passed as their bits. It must not throw, because no
/// exception can pass through generated code.
using Helper = std::int64_t (*)(std::int64_t, std::int64_t, std::int64_t, std::int64_t,
                                std::int64_t) noexcept;

struct Instruction {
  Op op;
  std::uint32_t result = 0;
  std::array<std::uint32_t, kMaxOperands> operands{};
  std::uint8_t operand_count = 0;
  Condition condition{};
  Width width = Width::I64;
  /// How many cold blocks the instruction is nested in; see Builder::cold_block.
  std::uint8_t cold_depth = 0;
  /// For a Load: the memory does not change while the kernel runs. For a Call: only its result matters.
  bool is_pure = false;
  Label label{};
  std::int64_t immediate = 0;

  std::span<const std::uint32_t> inputs() const { return {operands.data(), operand_count}; }
  std::span<std::uint32_t> inputs() { return {operands.data(), operand_count}; }
  /// Register 0 is the context, which no instruction writes.
  bool has_result() const { return result != 0; }
  bool is_checked() const { return op >= Op::AddChecked && op <= Op::MultiplyChecked; }
  bool is_branch() const { return op == Op::BranchIf || op == Op::BranchUnless; }
  bool may_jump() const { return is_checked() || is_branch() || op == Op::Jump; }
};

/// A Move between an Int and a Float copies the bits.
struct Register {
  bool is_float = false;
  std::optional<std::int64_t> constant_bits = {};
};

struct Program {
  // The registers that hold the kernel's arguments.
  static constexpr Int kContext{0};
  static constexpr Int kFirst{1};
  static constexpr Int kSecond{2};

  std::vector<Register> registers = std::vector<Register>(3);
  std::vector<Instruction> instructions;
  std::uint32_t label_count = 0;
};

/// The positions of a label, and of the last instruction that jumps back to it.
struct Loop {
  std::size_t head;
  std::size_t end;
};

/// Returns the program's loops, each before any loop that contains it.
std::vector<Loop> loops_of(const Program& program);

/// Whether two words meet the condition. With `are_floats` they are the bits of doubles.
bool meets(Condition condition, std::int64_t a, std::int64_t b, bool are_floats);

/// Computes a Move, or an arithmetic instruction, from the words of its operands. Returns nothing if a
/// checked one overflows.
std::optional<std::int64_t> evaluate(Op op, std::int64_t a, std::int64_t b);

}  // namespace weir::ir
