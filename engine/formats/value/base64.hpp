// Encodes and decodes base64, the text form of blobs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/memory/arena.hpp"

namespace weir {

void append_base64(std::string& out, std::string_view bytes);
/// The padding may be left out. The decoded bytes are allocated in `arena`.
std::optional<std::string_view> parse_base64(std::string_view text, Arena& arena);

}  // namespace weir
