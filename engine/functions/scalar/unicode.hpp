// Operations on UTF-8 text as a sequence of code points, which are called characters here.
#pragma once

#include <string>
#include <string_view>

#include "base/int128.hpp"

namespace weir {

/// Removes and returns the first character. The text must not be empty.
std::string_view take_character(std::string_view& text);
/// Returns the characters from `begin` up to but not including `end`, counted from 0 and clamped to the text.
std::string_view characters_between(std::string_view text, Int128 begin, Int128 end);

/// Returns the code point of the first character.
std::int32_t code_point_of(std::string_view text);
/// Throws an Error if the code point is invalid.
void append_code_point(std::string& out, std::int64_t code_point);

void append_in_lower_case(std::string& out, std::string_view text);
void append_in_upper_case(std::string& out, std::string_view text);
/// Reverses by grapheme clusters, so that a letter keeps its accents.
void append_reversed(std::string& out, std::string_view text);
/// Whether the character is in Unicode's category Zs, which excludes tabs and line ends.
bool is_space(std::string_view character);

}  // namespace weir
