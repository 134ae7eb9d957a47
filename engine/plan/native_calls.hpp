#pragma once

#include "plan/expression.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

using NativeOverloads = std::vector<std::shared_ptr<const detail::NativeFunction>>;

/// Calls the overload that takes the arguments as they are, else the first that they widen to.
Expr native_call(const ast::Expression& syntax, const NativeOverloads& overloads,
                 std::vector<Expr> arguments);

}  // namespace weir::plan
