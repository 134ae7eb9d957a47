#include "functions/scalar/unicode.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/core.h>
#include <utf8proc.h>

#include <weir/error.hpp>

#include "base/text.hpp"

namespace weir {
namespace {

void skip_characters(std::string_view& text, Int128 count) {
  for (; count > 0 && !text.empty(); --count) take_character(text);
}

// `first` is 'A' or 'a': the first of the ASCII letters whose case is changed.
void append_mapped(std::string& out, std::string_view text, char first, std::int32_t (*map)(std::int32_t)) {
  const std::size_t start = out.size();
  const std::string_view ascii(text.begin(),
                               std::ranges::find_if(text, [](char c) { return (c & 0x80) != 0; }));
  for (char& c : std::span(out += ascii).subspan(start)) {
    if (c >= first && c < first + 26) c ^= 'a' ^ 'A';
  }
  for (text.remove_prefix(ascii.size()); !text.empty();)
    append_code_point(out, map(code_point_of(take_character(text))));
}

}  // namespace

std::string_view take_character(std::string_view& text) {
  std::size_t size = 1;
  while (size < text.size() && is_utf8_continuation(text[size])) ++size;
  return std::exchange(text, text.substr(size)).substr(0, size);
}

std::string_view characters_between(std::string_view text, Int128 begin, Int128 end) {
  skip_characters(text, begin);
  std::string_view rest = text;
  skip_characters(rest, end - std::max<Int128>(begin, 0));
  return text.substr(0, text.size() - rest.size());
}

std::int32_t code_point_of(std::string_view text) {
  std::int32_t code_point = 0;
  if (utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &code_point) < 0)
    throw Error("the text is not UTF-8");
  return code_point;
}

void append_code_point(std::string& out, std::int64_t code_point) {
  if (code_point >= 0 && code_point < 0x80) return out.push_back(static_cast<char>(code_point));
  if (!std::in_range<std::int32_t>(code_point) ||
      !utf8proc_codepoint_valid(static_cast<std::int32_t>(code_point)))
    throw Error(fmt::format("{} is not the number of a character", code_point));
  std::array<std::uint8_t, 4> bytes{};
  out.append(bytes.begin(),
             bytes.begin() + utf8proc_encode_char(static_cast<std::int32_t>(code_point), bytes.data()));
}

void append_in_lower_case(std::string& out, std::string_view text) {
  append_mapped(out, text, 'A', utf8proc_tolower);
}
void append_in_upper_case(std::string& out, std::string_view text) {
  append_mapped(out, text, 'a', utf8proc_toupper);
}

// Reverses the bytes of each grapheme cluster, and then those of the whole text.
void append_reversed(std::string& out, std::string_view text) {
  const auto turn_from = [&](std::size_t start) {
    std::reverse(out.begin() + static_cast<std::ptrdiff_t>(start), out.end());
  };
  const std::size_t start = out.size();
  std::size_t cluster = start;
  std::int32_t state = 0;
  while (!text.empty()) {
    const std::string_view character = take_character(text);
    out += character;
    if (text.empty() ||
        utf8proc_grapheme_break_stateful(code_point_of(character), code_point_of(text), &state))
      turn_from(std::exchange(cluster, out.size()));
  }
  turn_from(start);
}

bool is_space(std::string_view character) {
  return utf8proc_category(code_point_of(character)) == UTF8PROC_CATEGORY_ZS;
}

}  // namespace weir
