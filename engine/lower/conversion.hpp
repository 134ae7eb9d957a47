#pragma once

#include "lower/emitter.hpp"
#include "plan/expression.hpp"

namespace weir::lower {

/// Cast, TryCast, Fit or TryFit.
Scalar emit_cast(Emitter& code, const plan::Expression& cast, const Scalar& value);

}  // namespace weir::lower
