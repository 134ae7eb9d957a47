// Lowers decimal arithmetic to IR. A decimal is an integer of its smallest unit: one word up to 18 digits, or
// two ("wide"). Its type bounds its size, so most operations need no overflow check. No value here is NULL.
#pragma once

#include "lower/emitter.hpp"
#include "plan/expression.hpp"

namespace weir::lower {

/// The upper 64 bits of an integer or a decimal of any width.
ir::Int high_word(Emitter& code, const Scalar& number);

/// Two registers that compare as the two wide decimals do.
std::pair<ir::Int, ir::Int> wide_order(Emitter& code, const Scalar& a, const Scalar& b);

/// Jumps to `too_many` if the number has more than `digits` digits.
void check_digits(Emitter& code, const Scalar& number, int digits, ir::Label too_many);

/// Loads the decimal that a helper has stored in the context's `wide_result`.
Scalar wide_result(Emitter& code, int scale);

/// With `Exact`, digits that are dropped must be zeros.
enum class Rounding { Exact, Nearest };

/// Converts an integer or a decimal to the decimal type `to`.
Scalar rescaled(Emitter& code, const Scalar& number, const Type& to, Rounding rounding, ir::Label fails);

/// Emits Function::Saturate.
Scalar saturated(Emitter& code, const Scalar& number, const Type& to);

ir::Float decimal_as_real(Emitter& code, const Scalar& decimal);

/// Emits an arithmetic call whose result is a decimal.
Scalar emit_decimal_arithmetic(Emitter& code, const plan::Expression& call,
                               const std::vector<Scalar>& arguments);

}  // namespace weir::lower
