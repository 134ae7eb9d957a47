// Compiles the PATTERN of a MATCH_RECOGNIZE into an NFA program, and analyzes such programs.
#pragma once

#include "plan/expressions/expression_binder.hpp"
#include "plan/row_pattern.hpp"

namespace weir::plan {

/// Fills in `pattern.variables` and `pattern.program`.
void write_program(const ast::Pattern& syntax, const ExpressionBinder& constants, RowPattern& pattern);

/// Returns the steps that may directly follow `step`.
std::vector<std::uint32_t> steps_after(const std::vector<PatternStep>& program, std::uint32_t step);

/// For each variable, returns the minimum number of rows that a match has before a row of that variable.
std::vector<std::int64_t> min_depths(const RowPattern& pattern);

}  // namespace weir::plan
