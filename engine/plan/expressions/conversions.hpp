// Implicit conversions: those that need no CAST.
#pragma once

#include "plan/expression.hpp"

namespace weir::plan {

/// Converts `value` to a type that it widens to. A value that does not fit is a row error.
Expr widened(const Expr& value, const Type& type);

/// Returns the exact form of `value` if it has one and `other` contains a decimal, and otherwise `value`. A
/// literal such as 0.1 has an exact form, as does an expression of only such literals and exact numbers.
Expr exact_if_decimal(const Expr& value, const Type& other);

/// Returns the text of a string literal or parameter, and null for any other value.
const std::string* literal_text(const Expr& value);

/// Returns a string literal as a literal of `type`, if that is a timestamp or an interval and the text spells
/// one. Otherwise returns null.
Expr time_spelled_by(const Expr& value, const Type& type);
/// Like `time_spelled_by`, but throws if the text spells no such time, and returns any other value as it is.
Expr time_if_text(const Expr& value, const Type& type);

/// Widens all the values to their common type, and returns it. `what` is the subject of the message "... have
/// no common type".
Type unify(const std::vector<Expr*>& values, std::string_view what);

/// Converts the value to `type`, checking the type's constraints. Throws a diagnostic if the value does not
/// widen to it, or is a literal that does not fit. `what` names the target, which was declared at
/// `declared_at`.
Expr as_type(const Expr& given, const Type& type, std::string_view what, const Location& declared_at = {});

/// Returns the expression as a bool, and throws if it has another type. `use` is what needs one, such as
/// "WHERE".
Expr as_condition(const Expr& expression, std::string_view use);

/// Returns a hint on how to convert `value` to `wanted`, or an empty string.
std::string conversion_hint(const Expr& value, const Type& wanted);

}  // namespace weir::plan
