// Lowers calls of user-defined functions from the Registry.
#pragma once

#include "lower/emitter.hpp"
#include "plan/expression.hpp"

namespace weir::lower {

/// Emits a call of Function::Native. An exception from the function becomes a row error.
Scalar emit_native_call(Emitter& code, const plan::Expression& call, const std::vector<Scalar>& arguments);

}  // namespace weir::lower
