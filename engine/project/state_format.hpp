// Saved state as bytes. docs/saved-state.md describes the format.
#pragma once

#include "operators/saved_state.hpp"

namespace weir {

std::string encode_state(const SavedState& state);
/// Throws an Error if the bytes are damaged, or of a later version of the format.
SavedState decode_state(std::string_view bytes);

}  // namespace weir
