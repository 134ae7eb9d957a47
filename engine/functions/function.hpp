// The operations that a typed expression can call.
#pragma once

#include <cstdint>

namespace weir {

/// What an operator or scalar function does, once its types are known. The fingerprints in saved state
/// include these numbers, so new values go at the end.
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
  /// Widens a value, but is a row error where a cast would round or a constraint of the type is broken. An
  /// optional second argument is the error message.
  Fit,
  /// Like Fit, but returns NULL in place of the error.
  TryFit,
  /// Widens to a decimal, for a comparison. A value that is too large becomes ±10^38, beyond every decimal.
  Saturate,
  MakeTuple,
  MakeList,
  /// The member of a tuple that the expression's `index` selects.
  Member,
  Element,
  Slice,
  Length,
  /// Returns its first argument, but is a row error if that is NULL. The second argument is the error
  /// message.
  Require,
  /// A user-defined function from the Registry.
  Native,
  /// trunc() of a decimal. The planner rewrites it in terms of other functions.
  Truncate,
  /// A built-in function that is written in C++.
  Helper,
  IsLive,
};

}  // namespace weir
