#pragma once

#include <cstdint>

namespace weir {

/// What an operator or scalar function does, once its types are known. Saved state has fingerprints of these
/// numbers, so new values go at the end.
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
  /// Of a decimal. The planner writes it in terms of the others.
  Truncate,
  /// A built-in one that is written in C++.
  Helper,
};

}  // namespace weir
