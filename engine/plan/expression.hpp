// Typed expressions: the immutable trees that the planner builds and `lower` turns into kernels.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/source_file.hpp"
#include "functions/aggregate/aggregate_catalog.hpp"
#include "functions/function.hpp"
#include "schema/row_order.hpp"

namespace weir {
struct Overload;
}  // namespace weir

namespace weir::detail {
struct NativeFunction;
struct NativeModule;
}  // namespace weir::detail

namespace weir::plan {

struct Expression;
using Expr = std::shared_ptr<const Expression>;

/// An expression is immutable, and may be shared by several others.
struct Expression {
  /// These numbers go into the fingerprints of saved state, so add new values at the end.
  enum class Kind : std::uint8_t {
    Literal,
    Call,

    // Values that the operator supplies, selected by `index`.
    Input,
    /// A column of a join's right side.
    RightInput,
    Key,
    /// The result of one of the operator's aggregates, or the element of one of its lists.
    Result,
    WindowStart,
    WindowEnd,

    // These occur only while a SELECT is being planned. A WindowAggregate's `index` is its frame.
    Aggregate,
    WindowAggregate,
    Unnest,
  };

  Kind kind = Kind::Literal;
  Type type;
  Location where;
  std::vector<Expr> arguments = {};
  /// A literal's value, the name of the function that a Helper calls, or an aggregate's constant parameter.
  Value value = {};
  std::size_t index = 0;
  Function function{};
  AggregateKind aggregate{};
  std::vector<SortOrder> order = {};
  /// False if a supplied value, a tuple member or a checked value is known not to be NULL.
  bool may_be_null = true;
  /// Set where the way in which a timestamp is written decides its text, or what AT TIME ZONE does.
  TimeKind time_kind = TimeKind::Unknown;
  /// Where the column or the tuple member that this expression reads was declared.
  Location declared_at = {};
  /// For a double literal: the exact number that replaces it when it is combined with a decimal.
  Expr exact = {};
  std::shared_ptr<const detail::NativeFunction> native = {};
  /// The overload that a Helper calls.
  const Overload* overload = nullptr;

  // `make` computes the fields below. `size` counts a shared subexpression each time that it occurs, and
  // `kinds_within` has a bit for each Kind in the tree.
  std::uint64_t fingerprint = 0;
  std::size_t size = 1;
  std::size_t depth = 1;
  std::uint32_t kinds_within = 0;

  bool contains(Kind part) const { return (kinds_within >> static_cast<unsigned>(part) & 1U) != 0; }
  bool is_made_of_literals() const { return kinds_within >> static_cast<unsigned>(Kind::Input) == 0; }
  bool is_call(Function called) const { return kind == Kind::Call && function == called; }
  /// Whether it is now() or is_live(), which take no argument and yet are no constants.
  bool is_of_step() const { return is_call(Function::Now) || is_call(Function::IsLive); }
};

/// Computes the derived fields. Throws if the expression is too large.
Expr make(Expression expression);

Expr literal(const Location& where, Type type, Value value);
Expr call(const Location& where, Function function, Type result, std::vector<Expr> arguments);
/// Returns a leaf that reads a value which the operator supplies, such as Input column `index`.
Expr supplied(const Location& where, Expression::Kind kind, std::size_t index, const Field& field);

/// Returns an expression that reads each column. `is_nullable` is for the right side of a LEFT join.
std::vector<Expr> columns_of(const Schema& schema, const Location& where,
                             Expression::Kind side = Expression::Kind::Input, bool is_nullable = false);

/// Returns where a column was declared or, for any other value, where it is written.
inline const Location& declaration_of(const Expr& value) {
  return value->declared_at.file ? value->declared_at : value->where;
}

/// If `value` reads a column of `side`, or a member of one at any depth, returns the index of its first part
/// in `columns`.
std::optional<std::size_t> part_read(const Expr& value, Expression::Kind side, const Schema& columns);

/// Whether the two expressions are structurally equal.
bool same(const Expr& a, const Expr& b);

/// Returns the index of `expression` in `list`, appending it if it is not there.
std::size_t intern(std::vector<Expr>& list, const Expr& expression);

/// Returns the first subexpression of this kind in pre-order, or null.
Expr find_part(const Expr& expression, Expression::Kind kind);

/// Whether the expression calls the function at any depth.
bool calls(const Expr& expression, Function function);

/// Whether the expression has now() or is_live() at any depth.
inline bool depends_on_step(const Expr& expression) {
  return calls(expression, Function::Now) || calls(expression, Function::IsLive);
}

/// Replaces each outermost subexpression for which `replacement` returns non-null.
Expr rewritten(const Expr& expression, const std::function<Expr(const Expr&)>& replacement);

/// Evaluates an expression that reads no columns, and throws a diagnostic where a row would get an error.
/// `lower` implements it with a kernel, so that constants cannot disagree with rows.
using ConstantEvaluator = std::function<Value(const Expr&)>;

/// Returns the expression's value. Throws unless it is a constant. `what` names it in the diagnostic.
Value constant_value(const Expr& expression, std::string_view what, const ConstantEvaluator& evaluator);

}  // namespace weir::plan
