// The windows of a GROUP BY, and the like arguments of TICKS.
#pragma once

#include "plan/expressions/expression_binder.hpp"

namespace weir::plan {

bool is_group_window(const ast::Expression& item);

/// Leaves `is_full` to the caller, as that needs the columns.
GroupWindow group_window(const ast::Expression& call, const ExpressionBinder& constants);

/// From a width, and then perhaps a zone, an offset or both.
Cadence cadence_of(std::span<const ast::Expression> arguments, const Location& where,
                   const ExpressionBinder& constants);

}  // namespace weir::plan
