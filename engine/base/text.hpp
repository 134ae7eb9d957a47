// String utilities, mostly for building messages to users.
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

// These three functions recognize only ASCII letters and spaces.
std::string lower_case(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string_view trimmed(std::string_view text);

/// Splits `text` at each space.
std::vector<std::string> words_of(std::string_view text);
std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// "1 row", "1,200 rows".
std::string counted(std::uint64_t count, std::string_view noun);
std::string with_thousands(std::uint64_t number);
/// "64 MiB", in the largest unit that is exact.
std::string size_text(std::uint64_t bytes);

/// Escapes control characters, so that a user's text fits on one line of a message.
std::string printable(std::string_view text);
/// Like `printable`, but also truncates long text.
std::string excerpt(std::string_view text);

/// The candidate that `name` is most likely a misspelling of, if any is close enough.
std::optional<std::string> near_miss(std::string_view name, const std::vector<std::string>& candidates);

/// A hint for an unknown name: its near miss if it has one, else a list of candidates. Empty if there are
/// none.
std::string suggestion(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace weir
