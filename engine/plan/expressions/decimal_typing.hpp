// Types arithmetic on decimals. A result type has enough digits for every possible result, up to 38.
#pragma once

#include "plan/expression.hpp"

namespace weir::plan {

/// Whether the function returns a decimal for decimal arguments. Other functions take them as doubles.
bool is_exact_on_decimals(Function function);

/// Converts an integer literal to a decimal with just enough digits, so that result types stay narrow.
/// Returns any other value unchanged.
Expr as_narrowest_decimal(const Expr& value);

/// Each argument must be an exact number or NULL.
Expr decimal_arithmetic(const Location& where, Function function, std::vector<Expr> arguments);

}  // namespace weir::plan
