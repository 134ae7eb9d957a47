// Lowers casts and implicit conversions between SQL types to IR.
#pragma once

#include "lower/emitter.hpp"
#include "plan/expression.hpp"

namespace weir::lower {

/// `cast` is a call of Function::Cast, TryCast, Fit or TryFit.
Scalar emit_cast(Emitter& code, const plan::Expression& cast, const Scalar& value);

}  // namespace weir::lower
