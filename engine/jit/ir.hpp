// The intermediate representation (IR) of kernels: instructions and branches over an unbounded set of virtual
// registers. It knows nothing of SQL. In a loop, no register carries a value to the next iteration.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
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

enum class Width : std::uint8_t { U8, I32, U32, I64 };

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
  Load,   // from operand 0 + immediate
  Store,  // operand 1 to operand 0 + immediate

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
  Label label{};
  std::int64_t immediate = 0;
};

/// A Move between an Int and a Float copies the bits.
struct Register {
  bool is_float = false;
  std::optional<std::int64_t> constant_bits = {};
};

/// A register that holds one of the kernel's row pointers from the start.
struct RowArgument {
  std::uint32_t index;
  Int row;
};

struct Program {
  static constexpr Int kContext{0};

  std::vector<Register> registers{Register{}};
  std::vector<RowArgument> rows;
  std::vector<Instruction> instructions;
  std::uint32_t label_count = 0;
};

}  // namespace weir::ir
