#pragma once

#include "plan/expression.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

using NativeOverloads = std::vector<std::shared_ptr<const detail::NativeFunction>>;

/// Calls the overload that takes the arguments as they are, else the first that they widen to. If there
/// is none, it gives null where a built-in function may yet fit, and otherwise throws.
Expr native_call(const ast::Expression& syntax, const NativeOverloads& overloads, std::vector<Expr> arguments,
                 bool has_built_in);

}  // namespace weir::plan
