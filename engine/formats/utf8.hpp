// Validates UTF-8, and repairs text that is not valid.
#pragma once

#include <string>
#include <string_view>

namespace weir {

bool is_utf8(std::string_view bytes);

/// Each byte that is not part of a valid character is replaced by U+FFFD.
void append_as_utf8(std::string& out, std::string_view bytes);
std::string as_utf8(std::string_view bytes);

}  // namespace weir
