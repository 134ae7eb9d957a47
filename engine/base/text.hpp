#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_utf8_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

std::size_t characters_in(std::string_view utf8);

// These know only the letters and spaces of ASCII.
std::string lower_case(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string_view trimmed(std::string_view text);

/// What stands between single spaces.
std::vector<std::string> words_of(std::string_view text);
std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// "1 row", "1,200 rows".
std::string counted(std::uint64_t count, std::string_view noun);
std::string with_thousands(std::uint64_t number);
/// "64 MiB", in the largest unit that is exact.
std::string size_text(std::uint64_t bytes);

/// Users' text made fit for one line of a message, with its control characters escaped.
std::string printable(std::string_view text);
/// The same, cut if it is long.
std::string excerpt(std::string_view text);

/// The candidate that `name` is most likely a slip for.
std::optional<std::string> near_miss(std::string_view name, const std::vector<std::string>& candidates);

/// A hint for an unknown name: its near miss, else some of the candidates, else nothing.
std::string suggestion(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace weir
