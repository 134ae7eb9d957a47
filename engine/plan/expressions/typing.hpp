// Types the operators and scalar functions. Forms that SQL defines in terms of others, such as BETWEEN, IN
// and NULLIF, are desugared here.
#pragma once

#include "plan/module_scope.hpp"

namespace weir::plan {

/// Types any expression that has arguments, except a cast or an aggregate. `arguments` are those of `syntax`,
/// already bound.
Expr typed(const ast::Expression& syntax, std::vector<Expr> arguments);
Expr compared(const Location& where, Function function, Expr a, Expr b);

bool is_built_in(const std::string& function);
/// Throws, suggesting a similar name, unless `syntax` calls a built-in function or one of the Registry's.
void check_function_name(const ast::Expression& syntax, const ModuleScope& scope);

}  // namespace weir::plan
