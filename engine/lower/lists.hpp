// Lowers operations on packed lists to IR. A list must not be NULL, unless a function's comment allows it.
#pragma once

#include <functional>

#include "lower/emitter.hpp"

namespace weir::lower {

/// Returns a pointer to the RowLayout of the list's elements, to pass to a helper.
ir::Int element_layout(Emitter& code, const Type& list);

/// Builds a list, calling `element` to emit each element in turn. A list that is too large is a row error.
Scalar emit_list(Emitter& code, const Type& list, std::size_t length,
                 const std::function<Scalar(std::size_t)>& element);

/// The next three functions return NULL for a NULL argument. emit_element also does for an index out of
/// range.
Scalar emit_length(Emitter& code, const Scalar& list);
Scalar emit_element(Emitter& code, const Scalar& list, const Scalar& index);
Scalar emit_slice(Emitter& code, const Scalar& list, const Scalar& first, const Scalar& last);

/// Emits the conversion of one element, which may be NULL, into a nested kernel. It jumps to `fails` on
/// failure.
using ElementConversion = std::function<Scalar(Emitter&, const Scalar&, ir::Label fails)>;
Scalar emit_converted_list(Emitter& code, const Scalar& list, const Type& to,
                           const ElementConversion& convert, ir::Label fails);

/// Normalizes the zeros and NaNs in a list, so that equal lists have equal bytes.
Scalar emit_canonical_list(Emitter& code, const Scalar& list);

}  // namespace weir::lower
