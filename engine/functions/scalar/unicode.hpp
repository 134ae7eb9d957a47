// Text as a row of Unicode code points.
#pragma once

#include <string>
#include <string_view>

#include "base/int128.hpp"

namespace weir {

/// Removes the first character of text that is not empty, and gives it.
std::string_view take_character(std::string_view& text);
/// Those from `begin` up to `end`, counted from 0, as far as there are any.
std::string_view characters_between(std::string_view text, Int128 begin, Int128 end);

/// Of the first character.
std::int32_t code_point_of(std::string_view text);
/// Throws an Error if it is none.
void append_code_point(std::string& out, std::int64_t code_point);

void append_in_lower_case(std::string& out, std::string_view text);
void append_in_upper_case(std::string& out, std::string_view text);
/// A letter keeps its accents.
void append_reversed(std::string& out, std::string_view text);
/// Of Unicode's category Zs, which has no tab and no line end.
bool is_space(std::string_view character);

}  // namespace weir
