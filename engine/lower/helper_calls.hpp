// Lowers calls of the built-in functions that are written in C++.
#pragma once

#include "lower/emitter.hpp"
#include "plan/expression.hpp"

namespace weir::lower {

/// Emits a call of Function::Helper. An exception from the function becomes a row error.
Scalar emit_helper_call(Emitter& code, const plan::Expression& call, const std::vector<Scalar>& arguments);

}  // namespace weir::lower
