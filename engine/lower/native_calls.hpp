#pragma once

#include "lower/emitter.hpp"
#include "plan/expression.hpp"

namespace weir::lower {

/// Calls a function of the Registry.
Scalar emit_native_call(Emitter& code, const plan::Expression& call, const std::vector<Scalar>& arguments);

}  // namespace weir::lower
