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

/// A value is NULL if these bits share one with the mask.
struct NullFlag {
  ir::Int bits;
  std::int64_t mask = -1;
  /// If set, `bits` points to a row, and the bits are its byte at this offset.
  std::optional<std::int64_t> byte = {};
};

/// Nothing for a value that cannot be NULL.
using MaybeNull = std::optional<NullFlag>;

/// A SQL value in registers: a double is in `real`, bytes in `word` and `size`, a wide decimal in `word` and
/// `high`, a tuple in `members`, and the rest in `word`. They mean nothing while it is NULL, except that a
/// NULL tuple's members are NULL too.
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

/// Writes one kernel, in terms of SQL's values. A kernel that is written under a Budget is interruptible.
class Emitter : public ir::Builder {
 public:
  /// Jumping to these ends the kernel with a row error, with Status::Skipped, or with a status of the
  /// caller's.
  ir::Label failure(const std::string& message);
  /// The message is what the text then holds, which must belong to the kernel.
  ir::Label failure_told_by(const std::string& text) { return failures_.emplace_back(&text, label()).second; }
  ir::Label skip() { return exit(Status::Skipped); }
  ir::Label exit(Status status);
  bool can_fail() const { return !failures_.empty(); }
  Kernel finish(ir::Backend& backend);

  /// Only helpers allocate or take long, so an interruptible kernel checks its budget after each.
  template <auto Function, class... Arguments>
  auto call(Arguments... arguments) {
    const auto result = Builder::call<Function>(arguments...);
    if (is_interruptible_) leave_if_budget_is_spent();
    return result;
  }

  /// Gives the object a place for as long as the kernel lives.
  template <class T>
  T& keep(T object) {
    return *static_cast<T*>(belongings_.emplace_back(std::make_shared<T>(std::move(object))).get());
  }
  /// For a kernel that a helper of this one runs. It is finished into `kernel` when this one is.
  Emitter& nested_kernel(Kernel& kernel) {
    return *nested_.emplace_back(&kernel, std::make_unique<Emitter>()).second;
  }

  static Address in_context(std::size_t offset) { return Address{kContext} + offset; }
  /// Memory that stays in place for as long as the kernel lives.
  Address fixed(const void* memory) { return {constant(ir::to_word(memory))}; }
  /// What `pointer` points to when the kernel runs.
  Address through(std::byte* const& pointer) { return {load({constant(ir::to_word(&pointer))})}; }
  void copy_words(Address to, Address from, std::size_t size) {
    for (std::size_t at = 0; at < size; at += sizeof(std::int64_t)) store(to + at, load(from + at));
  }
  void increase(Address counter, std::int64_t step) { store(counter, binary(Op::Add, load(counter), step)); }

  MaybeNull either(const MaybeNull& a, const MaybeNull& b);
  /// 0 or 1.
  ir::Int is_null(const MaybeNull& null);
  void branch_if_null(const MaybeNull& null, ir::Label label);
  void branch_unless_null(const MaybeNull& null, ir::Label label);

  /// Borrows a string from `value` for as long as the kernel lives.
  Scalar literal(const Type& type, const Value& value);
  // These two are not for tuples.
  Scalar load_value(const Type& type, Address from);
  void store_value(Address to, const Scalar& value);
  /// For a kernel that gets only such rows. With an offset for each column, they are C++ structs, whose
  /// strings are std::string_views.
  void assume_no_nulls_in(ir::Int row, const RowLayout& layout, std::span<const std::uint32_t> offsets);
  Scalar load_column(Address row, const Column& column, Nullability nullability);

  /// Registers that can be assigned to. They start as NULL.
  Scalar variable(const Type& type);
  /// One that is never NULL itself.
  Scalar zero_variable(const Type& type);
  void assign_value(const Scalar& variable, const Scalar& value);
  void assign_with_null(const Scalar& variable, const Scalar& value);

  /// What `compute` gives, but NULL without running it where `null` says so.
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
  void leave_if_budget_is_spent();
  ir::Int bits_of(const NullFlag& flag);
  Scalar load_member(const Type& type, Address from);

  bool is_interruptible_ = Budget::current() != nullptr;
  std::optional<ir::Int> full_row_;
  /// If that is a struct: its offsets, by those of the row that it stands for.
  std::map<std::uint32_t, std::uint32_t> member_offsets_;
  std::map<Status, ir::Label> exits_;
  std::map<std::string, ir::Label> fixed_failures_;
  std::vector<std::pair<const std::string*, ir::Label>> failures_;
  std::vector<std::shared_ptr<void>> belongings_;
  std::vector<std::pair<Kernel*, std::unique_ptr<Emitter>>> nested_;
};

/// Writes the columns of a row, which must come in order.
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
