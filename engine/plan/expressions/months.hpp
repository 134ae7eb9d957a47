// Plans the expressions that have months or years in them. An interval value is a number of nanoseconds, so
// `time + INTERVAL '1 month 2 days'` becomes `add_months(time, 1) + 2 DAYS` before any row runs.
#pragma once

#include <functional>

#include "plan/expression.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

using BindOperand = std::function<Expr(const ast::Expression&)>;

/// Binds a sum, a difference, or a call of date_add or time_bucket, if it has months in it. Returns null for
/// any other expression.
Expr bind_with_months(const ast::Expression& syntax, const BindOperand& bind);

[[noreturn]] void fail_misplaced_months(const Location& where);

}  // namespace weir::plan
