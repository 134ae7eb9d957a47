// Overload resolution for the built-in scalar functions.
#pragma once

#include "plan/expression.hpp"

namespace weir::plan {

/// Chooses an overload of a function in the catalog, and converts the arguments for it.
Expr built_in_call(const Location& where, std::string_view name, std::vector<Expr> arguments);

/// Calls a C++ function whose arguments already have the types that it takes. `name` goes into fingerprints.
Expr helper_call(const Location& where, std::string name, const Overload& overload, Type result,
                 std::vector<Expr> arguments);

}  // namespace weir::plan
