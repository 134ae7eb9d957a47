#pragma once

#include "plan/expressions/expression_binder.hpp"
#include "plan/row_pattern.hpp"

namespace weir::plan {

/// Fills in the variables and the program.
void write_program(const ast::Pattern& syntax, const ExpressionBinder& constants, RowPattern& pattern);

/// The steps that may come straight after one.
std::vector<std::uint32_t> steps_after(const std::vector<PatternStep>& program, std::uint32_t step);

/// For each variable, the fewest rows of a match that can come before one of its own.
std::vector<std::int64_t> least_depths(const RowPattern& pattern);

}  // namespace weir::plan
