// Lowers comparisons of SQL values of any type to IR.
#pragma once

#include <optional>

#include "functions/function.hpp"
#include "lower/emitter.hpp"

namespace weir::lower {

/// A string is compared with a literal of up to this size without a call.
constexpr std::size_t kMaxInlineEqualityBytes = 16;

/// Returns the condition that a comparison tests, or nullopt if the function is not a comparison.
std::optional<Condition> condition_of(Function function);

Scalar emit_comparison(Emitter& code, const Scalar& a, Condition condition, const Scalar& b);

/// Jumps to `label` unless `a` and `b` meet the condition. Neither value may be NULL.
void branch_unless_met(Emitter& code, const Scalar& a, Condition condition, const Scalar& b, ir::Label label);

/// Like branch_unless_met, but never jumps if `a` is NaN, since a NaN always wins as a minimum or maximum.
void branch_unless_beats(Emitter& code, const Scalar& a, Condition condition, const Scalar& b,
                         ir::Label label);

}  // namespace weir::lower
