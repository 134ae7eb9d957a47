// Packed lists in kernels. A list's value must not be NULL unless a function says so.
#pragma once

#include <functional>

#include "lower/emitter.hpp"

namespace weir::lower {

/// How a list's elements are laid out, as a pointer for a helper.
ir::Int element_layout(Emitter& code, const Type& list);

/// `element` gives each in turn. A list that is too large is a row error.
Scalar emit_list(Emitter& code, const Type& list, std::size_t length,
                 const std::function<Scalar(std::size_t)>& element);

/// These three take NULLs, and give NULL for them. So does an index that is out of range.
Scalar emit_length(Emitter& code, const Scalar& list);
Scalar emit_element(Emitter& code, const Scalar& list, const Scalar& index);
Scalar emit_slice(Emitter& code, const Scalar& list, const Scalar& first, const Scalar& last);

/// Is given an element, perhaps NULL, in a kernel of its own, and where to jump if it fails.
using ElementConversion = std::function<Scalar(Emitter&, const Scalar&, ir::Label fails)>;
Scalar emit_converted_list(Emitter& code, const Scalar& list, const Type& to,
                           const ElementConversion& convert, ir::Label fails);

/// A list that has the same bytes as every list that is equal to it.
Scalar emit_canonical_list(Emitter& code, const Scalar& list);

}  // namespace weir::lower
