#pragma once

#include "lower/emitter.hpp"
#include "plan/expression.hpp"

namespace weir::lower {

/// CAST or TRY_CAST, which also do the widening.
Scalar emit_cast(Emitter& code, const plan::Expression& cast, const Scalar& value);

}  // namespace weir::lower
