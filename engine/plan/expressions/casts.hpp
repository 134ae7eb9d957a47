// Types CAST and TRY_CAST.
#pragma once

#include "plan/expression.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

Expr cast(const ast::Expression& syntax, const Expr& given, const Type& type);

/// Returns the result of `x::date` as text like '2024-01-02', and any other value as it is.
Expr text_if_date(const Expr& value);

/// Whether the target is `date`, `time` or `json`, which only a cast knows. Their values are a timestamp at
/// midnight, an interval and a string.
bool is_cast_only_type(const ast::TypeForm& target);
Expr cast_to_cast_only_type(const ast::Expression& syntax, const Expr& given);

}  // namespace weir::plan
