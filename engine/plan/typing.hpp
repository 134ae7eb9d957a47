// Gives operators and scalar functions their types. The forms that SQL defines by others (BETWEEN, IN,
// NULLIF and the like) become those others here.
#pragma once

#include "plan/expression.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

/// `syntax` is an operator, a call of a scalar function, a CASE or a cast; `arguments` are its own, bound.
Expr typed(const ast::Expression& syntax, std::vector<Expr> arguments);

/// Throws, with the near miss, unless `syntax` calls a function that exists.
void check_function_name(const ast::Expression& syntax);

/// Throws unless the expression is a bool. `use` is what needs one, such as "WHERE".
Expr as_condition(const Expr& expression, std::string_view use);

/// How a value of one type could be made another, for a hint.
std::string conversion_hint(const Expr& value, Type wanted);

}  // namespace weir::plan
