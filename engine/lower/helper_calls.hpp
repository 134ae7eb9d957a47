#pragma once

#include "lower/emitter.hpp"
#include "plan/expression.hpp"

namespace weir::lower {

/// Calls the C++ of a built-in function. What that throws is a row error.
Scalar emit_helper_call(Emitter& code, const plan::Expression& call, const std::vector<Scalar>& arguments);

}  // namespace weir::lower
