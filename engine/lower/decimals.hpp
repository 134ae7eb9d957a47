// Decimals in registers, as integers of their smallest unit. No value here is NULL.
#pragma once

#include "lower/emitter.hpp"
#include "plan/expression.hpp"

namespace weir::lower {

/// The upper 64 bits of an integer or a decimal of any width.
ir::Int high_word(Emitter& code, const Scalar& number);

/// Two registers that compare as the two wide decimals do.
std::pair<ir::Int, ir::Int> wide_order(Emitter& code, const Scalar& a, const Scalar& b);

/// Jumps if the number has more digits than that.
void check_digits(Emitter& code, const Scalar& number, int digits, ir::Label too_many);

/// What a helper has left in `wide_result`.
Scalar wide_result(Emitter& code, int scale);

/// With `Exact`, digits that are dropped must be zeros.
enum class Rounding { Exact, Nearest };

/// An integer or a decimal as another decimal.
Scalar rescaled(Emitter& code, const Scalar& number, const Type& to, Rounding rounding, ir::Label fails);

/// As Function::Saturate has it.
Scalar saturated(Emitter& code, const Scalar& number, const Type& to);

ir::Float decimal_as_real(Emitter& code, const Scalar& decimal);

/// A call whose result is a decimal.
Scalar emit_decimal_arithmetic(Emitter& code, const plan::Expression& call,
                               const std::vector<Scalar>& arguments);

}  // namespace weir::lower
