// The types of arithmetic on decimals, which have enough digits for every result, up to 38.
#pragma once

#include "plan/expression.hpp"

namespace weir::plan {

/// Whether the function gives a decimal for decimals. The others take them as doubles.
bool is_exact_on_decimals(Function function);

/// An integer literal as the decimal that has just its digits, so that results stay narrow. Else `value`.
Expr with_own_digits(const Expr& value);

/// Each argument is an exact number or NULL.
Expr decimal_arithmetic(const Location& where, Function function, std::vector<Expr> arguments);

}  // namespace weir::plan
