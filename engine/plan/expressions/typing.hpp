// Gives operators and scalar functions their types. The forms that SQL defines by others (BETWEEN, IN,
// NULLIF and the like) become those others here.
#pragma once

#include "plan/module_scope.hpp"

namespace weir::plan {

/// `syntax` is anything with arguments but a cast or an aggregate; `arguments` are its own, bound.
Expr typed(const ast::Expression& syntax, std::vector<Expr> arguments);
Expr compared(const Location& where, Function function, Expr a, Expr b);
Expr cast(const ast::Expression& syntax, const Expr& given, const Type& type);

bool is_built_in(const std::string& function);
/// Throws, with the near miss, unless `syntax` calls a built-in function or one of the Registry's.
void check_function_name(const ast::Expression& syntax, const ModuleScope& scope);

}  // namespace weir::plan
