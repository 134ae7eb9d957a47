#pragma once

#include <string_view>

#include "lower/emitter.hpp"
#include "plan/expression.hpp"

namespace weir::lower {

/// Where to jump for a row error, whose message names the cause and quotes the SQL.
ir::Label failure_in(Emitter& code, const Location& sql, std::string_view cause);

/// An arithmetic operator or function, which is NULL if an argument is.
Scalar emit_arithmetic(Emitter& code, const plan::Expression& call, const std::vector<Scalar>& arguments);

/// Jumps unless a 64-bit value is one that the type has.
void check_range(Emitter& code, ir::Int value, const Type& type, ir::Label out_of_range);

}  // namespace weir::lower
