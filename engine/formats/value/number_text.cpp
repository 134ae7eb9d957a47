// Parses booleans, integers and doubles, and writes doubles. The functions are declared in value_text.hpp.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fast_float/fast_float.h>

#include "base/text.hpp"
#include "formats/value/value_text.hpp"

namespace weir {
namespace {

constexpr std::array<std::string_view, 5> kTrueWords{"1", "true", "t", "yes", "y"};
constexpr std::array<std::string_view, 5> kFalseWords{"0", "false", "f", "no", "n"};

// A double whose magnitude lies between these two is written with no exponent.
constexpr double kMinPlainDouble = 1e-9;
constexpr double kPlainLimit = 1e16;

// from_chars does not accept a plus sign.
std::string_view without_plus(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return text;
}

// fast_float 3 rounds a number beyond the range of doubles to zero or infinity, and reports no error.
bool is_out_of_range(std::string_view text, double value) {
  if (value != 0 && !std::isinf(value)) return false;
  return text.find_first_of("123456789") < text.find_first_of("eE");
}

}  // namespace

std::optional<bool> parse_bool(std::string_view text) {
  const auto is_text = [&](std::string_view word) {
    return word.size() == text.size() && equal_ignoring_case(word, text);
  };
  if (std::ranges::any_of(kFalseWords, is_text)) return false;
  if (std::ranges::any_of(kTrueWords, is_text)) return true;
  return std::nullopt;
}

std::optional<std::int64_t> parse_long(std::string_view text) {
  text = without_plus(text);
  std::int64_t value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || stop != text.end()) return std::nullopt;
  return value;
}

std::optional<double> parse_double(std::string_view text) {
  text = without_plus(text);
  double value = 0;
  const auto [stop, error] = fast_float::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || stop != text.end() || is_out_of_range(text, value)) return std::nullopt;
  return value;
}

void append_double(std::string& out, double value) {
  if (std::isnan(value)) {
    out += "NaN";
    return;
  }
  const double size = std::abs(value);
  const bool plain = size == 0 || (size >= kMinPlainDouble && size < kPlainLimit);
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> text;
  out.append(text.data(), std::to_chars(text.begin(), text.end(), value, format).ptr - text.data());
}

}  // namespace weir
