// Binds the windows of GROUP BY (TUMBLE, HOP and SESSION), and the arguments of TICKS, which are like
// TUMBLE's.
#pragma once

#include "plan/expressions/expression_binder.hpp"

namespace weir::plan {

bool is_group_window(const ast::Expression& item);

/// The caller must set `is_full`, because binding it needs the columns.
GroupWindow group_window(const ast::Expression& call, const ExpressionBinder& constants);

/// `arguments` are a width, optionally followed by a time zone, an offset or both.
Cadence cadence_of(std::span<const ast::Expression> arguments, const Location& where,
                   const ExpressionBinder& constants);

}  // namespace weir::plan
