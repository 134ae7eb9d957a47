#pragma once

#include <optional>

#include "functions/function.hpp"
#include "lower/emitter.hpp"

namespace weir::lower {

/// Nothing if the function is no comparison.
std::optional<Condition> condition_of(Function function);

Scalar emit_comparison(Emitter& code, const Scalar& a, Condition condition, const Scalar& b);

/// Neither value may be NULL.
void branch_unless_met(Emitter& code, const Scalar& a, Condition condition, const Scalar& b, ir::Label label);

/// The same for the choice of a minimum or maximum, which a NaN always wins.
void branch_unless_beats(Emitter& code, const Scalar& a, Condition condition, const Scalar& b,
                         ir::Label label);

}  // namespace weir::lower
