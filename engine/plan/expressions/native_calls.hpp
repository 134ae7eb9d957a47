// Overload resolution for the C++ functions in a Registry.
#pragma once

#include "plan/expression.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

using NativeOverloads = std::vector<std::shared_ptr<const detail::NativeFunction>>;

/// Calls the overload that matches the arguments exactly, or else the first that they widen to. If none fits,
/// returns null when `has_built_in`, so that the built-in function can be tried, and otherwise throws.
Expr native_call(const ast::Expression& syntax, const NativeOverloads& overloads, std::vector<Expr> arguments,
                 bool has_built_in);

}  // namespace weir::plan
