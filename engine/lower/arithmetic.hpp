// Lowers arithmetic operators and functions to IR, with their checks for overflow and division by zero.
#pragma once

#include <string_view>

#include "lower/emitter.hpp"
#include "plan/expression.hpp"

namespace weir::lower {

/// Returns the label of a row error whose message names the cause and quotes the SQL.
ir::Label failure_in(Emitter& code, const Location& sql, std::string_view cause);

/// Emits an arithmetic operator or function. The result is NULL if any argument is.
Scalar emit_arithmetic(Emitter& code, const plan::Expression& call, const std::vector<Scalar>& arguments);

/// Jumps to `out_of_range` unless the 64-bit value is in the range of `type`.
void check_range(Emitter& code, ir::Int value, const Type& type, ir::Label out_of_range);

}  // namespace weir::lower
