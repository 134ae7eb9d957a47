// The IR builder's SQL layer: values with types and NULL flags, loads and stores of rows, and row errors.
#pragma once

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
  Kernel finish(ir::Backend& backend);

  /// Emits a call of a C++ helper. Only helpers allocate or take long, so an interruptible kernel checks its
  /// budget after each.
  template <auto Function, class... Arguments>
  auto call(Arguments... arguments) {
    const auto result = Builder::call<Function>(arguments...);
    if (is_interruptible_) exit_if_budget_is_spent();
    return result;
  }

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
  void branch_if_null(const MaybeNull& null, ir::Label label);
  void branch_unless_null(const MaybeNull& null, ir::Label label);

  /// A string in `value` is not copied, so it must outlive the kernel.
  Scalar literal(const Type& type, const Value& value);
  // load_value and store_value do not support tuples.
  Scalar load_value(const Type& type, Address from);
  void store_value(Address to, const Scalar& value);
  /// Declares that `row` never holds a NULL, so that its null bits are not read. If `offsets` has an offset
  /// for each column, `row` is a C++ struct, whose strings are std::string_views.
  void assume_no_nulls_in(ir::Int row, const RowLayout& layout, std::span<const std::uint32_t> offsets);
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
  Scalar load_member(const Type& type, Address from);

  bool is_interruptible_ = Budget::current() != nullptr;
  std::optional<ir::Int> null_free_row_;
  /// If `null_free_row_` is a struct: maps each column's offset in the row layout to its offset in the
  /// struct.
  std::map<std::uint32_t, std::uint32_t> member_offsets_;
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

 private:
  void write_part(const Scalar& value);

  Emitter& code_;
  const RowLayout& layout_;
  Address row_;
  ir::Int null_bits_;
  std::size_t written_ = 0;
};

}  // namespace weir::lower
