#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "schema/type.hpp"

namespace weir {

// Saved state has fingerprints of the numbers of these two enums, so new values go at their ends.

/// What an operator or scalar function does, once its types are known.
enum class Function : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  Negate,
  Abs,
  Round,
  Identity,
  Now,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  And,
  Or,
  Not,
  IsNull,
  Case,
  Coalesce,
  Least,
  Greatest,
  Cast,
  TryCast,
  /// Widens, and gives a row error where a cast would round or where a constraint of the type is broken. A
  /// second argument is the message.
  Fit,
  /// The same, but NULL in place of the error.
  TryFit,
  /// Widens to a decimal, for a comparison. What is too large becomes ±10^38, which is beyond every decimal.
  Saturate,
  MakeTuple,
  MakeList,
  /// The expression's `index` says which.
  Member,
  Element,
  Slice,
  Length,
  /// Its first argument, but a row error if that is NULL. The second is the message.
  Require,
  /// One of the Registry's.
  Native,
};

struct Signature {
  std::string_view name;
  std::vector<Type> parameters;
  Type result;
  Function function;
};

/// The functions and operators of fixed types. Of those with one name, the first that fits is meant.
std::span<const Signature> signatures();

const Signature* find_signature(std::string_view name, const std::vector<Type>& arguments);

enum class AggregateKind : std::uint8_t { Count, Sum, Average, Min, Max, First, Last };

std::optional<AggregateKind> find_aggregate(std::string_view name);
std::vector<std::string> aggregate_names();

/// Nothing if the aggregate does not take such an argument.
std::optional<Type> aggregate_result(AggregateKind kind, const Type& argument);

bool can_cast(const Type& from, const Type& to);

}  // namespace weir
