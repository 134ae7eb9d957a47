// What converts without CAST.
#pragma once

#include "plan/expression.hpp"

namespace weir::plan {

/// `value` as a type that it widens to. A value that does not fit is a row error.
Expr widened(const Expr& value, const Type& type);

/// A literal with a point is exact where it meets a decimal, and so is what is made only of such literals and
/// exact numbers. This gives that form of `value` if `other` has a decimal in it, and else `value`.
Expr meeting(const Expr& value, const Type& other);

/// Widens all the values to one type, and gives it. `what` fits "... have no common type".
Type unify(const std::vector<Expr*>& values, std::string_view what);

/// The value as `type`, within its constraints. Throws a diagnostic unless it widens to it, or if it is a
/// literal that does not fit. `what` names the target, which was declared at `declared_at`.
Expr as_type(const Expr& given, const Type& type, std::string_view what, const Location& declared_at = {});

/// Throws unless the expression is a bool. `use` is what needs one, such as "WHERE".
Expr as_condition(const Expr& expression, std::string_view use);

/// How a value of one type could be made another, for a hint.
std::string conversion_hint(const Expr& value, const Type& wanted);

}  // namespace weir::plan
