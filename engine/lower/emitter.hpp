// The IR builder's SQL layer: values with types and NULL flags, loads and stores of rows, and row errors.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/memory/budget.hpp"
#include "jit/builder.hpp"
#include "lower/kernel.hpp"
#include "schema/row_layout.hpp"

namespace weir::lower {

using ir::Address;
using ir::Condition;
using ir::Op;

/// The register that points to the KernelContext.
constexpr ir::Int kContext = ir::Program::kContext;

/// A value is NULL if `bits & mask` is not 0.
struct NullFlag {
  ir::Int bits;
  std::int64_t mask = -1;
  /// If set, `bits` is a pointer to a row, and the null bits are the row's byte at this offset.
  std::optional<std::int64_t> byte = {};
};

/// Empty for a value that cannot be NULL.
using MaybeNull = std::optional<NullFlag>;

/// A SQL value in registers: a double is in `real`, bytes in `word` and `size`, a wide decimal in `word` and
/// `high`, a tuple in `members`, and any other type in `word`. The registers are undefined while the value is
/// NULL, except that a NULL tuple's members are NULL too.
struct Scalar {
  Type type;
  ir::Int word = {};
  ir::Float real = {};
  ir::Int size = {};
  ir::Int high = {};
  MaybeNull null = {};
  std::vector<Scalar> members = {};

  static Scalar of(ir::Float real) { return {.type = Type::Double, .real = real}; }
};

/// Adapts a function that may throw, and that returns nothing or a pointer that is not null, to a helper that
/// returns 0 if it has thrown.
template <auto Function, bool kHasBudget>
struct CallOut;

template <class Result, class... Parameters, Result (*Function)(Parameters...), bool kHasBudget>
struct CallOut<Function, kHasBudget> {
  static std::int64_t call(KernelContext* context, Parameters... arguments) noexcept {
    // The function may be interrupted, as its exception is caught here.
    Budget* const budget = kHasBudget ? Budget::current() : nullptr;
    const int depth = budget != nullptr ? std::exchange(budget->kernel_depth, 0) : 0;
    std::int64_t result = 1;
    try {
      if constexpr (std::is_void_v<Result>) {
        Function(arguments...);
      } else {
        result = ir::to_word(Function(arguments...));
      }
    } catch (...) {
      context->exception = std::current_exception();
      result = 0;
    }
    if (budget != nullptr) budget->kernel_depth = depth;
    return result;
  }
};

/// Builds one kernel. If the thread has a Budget when the Emitter is created, the kernel is interruptible.
class Emitter : public ir::Builder {
 public:
  /// The next four functions return labels that end the kernel: with a row error, with Status::Skipped, or
  /// with a status that the caller chooses.
  ir::Label failure(const std::string& message);
  /// The row error's message is whatever `text` holds when the kernel fails. The kernel must own `text`; see
  /// `keep`.
  ir::Label dynamic_failure(const std::string& text) { return failures_.emplace_back(&text, label()).second; }
  ir::Label skip() { return exit(Status::Skipped); }
  ir::Label exit(Status status);
  bool can_fail() const { return !failures_.empty(); }
  /// Hands over the labels of the row errors so far, with their messages, for a kernel that reports them
  /// itself.
  std::vector<std::pair<const std::string*, ir::Label>> take_failures();
  Kernel finish(ir::Backend& backend);

  /// Emits a call of a C++ helper. Only helpers allocate or take long, so an interruptible kernel checks its
  /// budget after each.
  template <auto Function, class... Arguments>
  auto call(Arguments... arguments) {
    if (before_call) before_call();
    const auto result = Builder::call<Function>(arguments...);
    if (is_interruptible_) exit_if_budget_is_spent();
    return result;
  }

  template <auto Function, class... Arguments>
  auto call_pure(Arguments... arguments) {
    if (before_call) before_call();
    return Builder::call_pure<Function>(arguments...);
  }

  /// Calls a function that may throw; see CallOut. If it does, the kernel ends with Status::Threw.
  template <auto Function, class... Arguments>
  ir::Int call_out(Arguments... arguments) {
    const ir::Int result = is_interruptible_ ? call<CallOut<Function, true>::call>(kContext, arguments...)
                                             : call<CallOut<Function, false>::call>(kContext, arguments...);
    branch_unless(result, exit(Status::Threw));
    return result;
  }

  /// If set, it emits code before each call.
  std::function<void()> before_call;

  /// A pointer as a constant. The object must not move for as long as the kernel lives.
  ir::Int pointer(const void* object) { return constant(ir::to_word(object)); }
  /// The project's clock, which is kNoTime until it starts.
  ir::Int now() { return load_invariant(in_context(offsetof(KernelContext, now))); }

  /// Stores the object at a fixed address for as long as the kernel lives.
  template <class T>
  T& keep(T object) {
    return *static_cast<T*>(owned_objects_.emplace_back(std::make_shared<T>(std::move(object))).get());
  }
  /// Returns the Emitter of a second kernel, which a helper of this one runs. `finish` also compiles that
  /// into `kernel`.
  Emitter& nested_kernel(Kernel& kernel) {
    return *nested_.emplace_back(&kernel, std::make_unique<Emitter>()).second;
  }

  static Address in_context(std::size_t offset) { return Address{kContext} + offset; }
  /// The address of `memory`, which must not move for as long as the kernel lives.
  Address fixed(const void* memory) { return {constant(ir::to_word(memory))}; }
  /// The address that `pointer` holds when the kernel runs, not when it is compiled.
  Address dereference(std::byte* const& pointer) { return {load({constant(ir::to_word(&pointer))})}; }
  void copy_words(Address to, Address from, std::size_t size) {
    for (std::size_t at = 0; at < size; at += sizeof(std::int64_t)) store(to + at, load(from + at));
  }
  void increase(Address counter, std::int64_t step) { store(counter, binary(Op::Add, load(counter), step)); }

  MaybeNull null_if_either(const MaybeNull& a, const MaybeNull& b);
  /// Returns a register that is 1 for NULL and 0 otherwise.
  ir::Int is_null(const MaybeNull& null);
  /// Like `is_null`, but any value other than 0 means NULL.
  ir::Int null_bits(const MaybeNull& null);
  bool is_surely_null(const Scalar& value) const { return value.null && constant_in(value.null->bits) == 1; }
  void branch_if_null(const MaybeNull& null, ir::Label label);
  void branch_unless_null(const MaybeNull& null, ir::Label label);

  /// A string in `value` is not copied, so it must outlive the kernel.
  Scalar literal(const Type& type, const Value& value);
  // load_value and store_value do not support tuples.
  Scalar load_value(const Type& type, Address from);
  void store_value(Address to, const Scalar& value);
  /// Declares that the row does not change while the kernel runs.
  void assume_invariant(ir::Int row) { invariant_row_ = row; }
  /// Loads a member of a C++ struct, in which a string is a std::string_view.
  Scalar load_member(const Type& type, Address from);
  /// Returns the value with its null bits in registers, so that it stays right after its row has changed.
  Scalar settled(Scalar value);
  /// `a` if `condition` is not 0, and otherwise `b`, with no branch. They cannot be tuples.
  Scalar either(ir::Int condition, const Scalar& a, const Scalar& b);
  Scalar load_column(Address row, const Column& column, Nullability nullability);

  /// Returns assignable registers for a value, which starts as NULL.
  Scalar variable(const Type& type);
  /// Like `variable`, but the value starts as zero and has no NULL flag. A tuple's members may still be NULL.
  Scalar zero_variable(const Type& type);
  void assign_value(const Scalar& variable, const Scalar& value);
  void assign_with_null(const Scalar& variable, const Scalar& value);

  /// Emits `compute`, but skips it and yields NULL when `null` is set.
  template <class Compute>
  Scalar unless_null(const MaybeNull& null, const Type& type, const Compute& compute) {
    if (!null) return compute();
    Scalar result = zero_variable(type);
    const ir::Label done = label();
    branch_if_null(null, done);
    assign_value(result, compute());
    bind(done);
    result.null = null;
    return result;
  }

 private:
  void exit_if_budget_is_spent();
  ir::Int bits_of(const NullFlag& flag);
  template <class Register = ir::Int>
  Register load_from_row(Address from, ir::Width width = ir::Width::I64) {
    const bool is_invariant = invariant_row_ && invariant_row_->id == from.base.id;
    return is_invariant ? load_invariant<Register>(from, width) : load<Register>(from, width);
  }

  bool is_interruptible_ = Budget::current() != nullptr;
  std::optional<ir::Int> invariant_row_;
  std::map<Status, ir::Label> exits_;
  std::map<std::string, ir::Label> fixed_failures_;
  std::vector<std::pair<const std::string*, ir::Label>> failures_;
  std::vector<std::shared_ptr<void>> owned_objects_;
  std::vector<std::pair<Kernel*, std::unique_ptr<Emitter>>> nested_;
};

/// Emits the stores of a row's columns and null bits. The columns must be written in order.
class RowWriter {
 public:
  RowWriter(Emitter& code, const RowLayout& layout, Address row)
      : code_(code), layout_(layout), row_(row), null_bits_(code.constant(0)) {}

  void write(const Scalar& value);
  /// Writes only the null bit of a tuple, whose members must follow.
  void write_part(const Scalar& value);

  /// Like `write`, for a value that the row has already.
  void keep(const Scalar& value);

 private:
  void write_null_bit(const Scalar& value);

  Emitter& code_;
  const RowLayout& layout_;
  Address row_;
  ir::Int null_bits_;
  std::size_t written_ = 0;
};

}  // namespace weir::lower
