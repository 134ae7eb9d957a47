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

/// A typed expression. It never changes, and may be part of several others.
struct Expression {
  /// Saved state has fingerprints of these numbers, so new values go at the end.
  enum class Kind : std::uint8_t {
    Literal,
    Call,

    // What an operator supplies, by `index`.
    Input,
    /// A column of a join's right side.
    RightInput,
    Key,
    /// The result of one of the operator's aggregates, or the element of one of its lists.
    Result,
    WindowStart,
    WindowEnd,

    // These stand only in a SELECT that is being planned. The second's `index` is its frame.
    Aggregate,
    WindowAggregate,
    Unnest,
  };

  Kind kind = Kind::Literal;
  Type type;
  Location where;
  std::vector<Expr> arguments = {};
  /// Also the name of a Helper, and the constant that an aggregate takes.
  Value value = {};
  std::size_t index = 0;
  Function function{};
  AggregateKind aggregate{};
  std::vector<SortOrder> order = {};
  /// For what an operator supplies.
  bool may_be_null = true;
  /// For a column or a member.
  Location declared_at = {};
  /// For a literal double, what it is where it meets a decimal.
  Expr exact = {};
  std::shared_ptr<const detail::NativeFunction> native = {};
  /// Of a Helper.
  const Overload* overload = nullptr;

  // `make` works these out. The size counts a shared part each time that it occurs.
  std::uint64_t fingerprint = 0;
  std::size_t size = 1;
  std::size_t depth = 1;
  std::uint32_t kinds_within = 0;

  bool contains(Kind part) const { return (kinds_within >> static_cast<unsigned>(part) & 1U) != 0; }
  bool is_made_of_literals() const { return kinds_within >> static_cast<unsigned>(Kind::Input) == 0; }
  bool is_call(Function called) const { return kind == Kind::Call && function == called; }
};

/// Throws if the expression is too large.
Expr make(Expression expression);

Expr literal(const Location& where, Type type, Value value);
Expr call(const Location& where, Function function, Type result, std::vector<Expr> arguments);
Expr supplied(const Location& where, Expression::Kind kind, std::size_t index, const Field& field);

/// One for each field. `is_nullable` is for the right side of a LEFT join.
std::vector<Expr> columns_of(const Schema& schema, const Location& where,
                             Expression::Kind side = Expression::Kind::Input, bool is_nullable = false);

/// Where a column was declared, and where any other value stands.
inline const Location& declaration_of(const Expr& value) {
  return value->declared_at.file ? value->declared_at : value->where;
}

/// If `value` is a column of that side, or a member of one at any depth: its first part among the side's.
std::optional<std::size_t> part_read(const Expr& value, Expression::Kind side, const Schema& columns);

/// Whether both compute the same thing in the same way.
bool same(const Expr& a, const Expr& b);

/// Where `expression` is in `list`; it is added if it is new.
std::size_t intern(std::vector<Expr>& list, const Expr& expression);

/// The first part, from the top and the left, that is of this kind.
Expr find_part(const Expr& expression, Expression::Kind kind);

/// Whether it calls the function at any depth.
bool calls(const Expr& expression, Function function);

/// Replaces each outermost part for which `replacement` gives something.
Expr rewritten(const Expr& expression, const std::function<Expr(const Expr&)>& replacement);

/// Computes an expression with no columns. The layer that gives SQL its meaning provides this, and throws
/// a diagnostic where a row would get an error.
using ConstantEvaluator = std::function<Value(const Expr&)>;

/// Throws unless it is a constant. `what` names it in the diagnostic.
Value constant_value(const Expr& expression, std::string_view what, const ConstantEvaluator& evaluator);

}  // namespace weir::plan
