#include "formats/value/decimal_text.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/value/exact_amount.hpp"
#include "formats/value/value_text.hpp"

namespace weir {
namespace {

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::optional<DecimalText> DecimalText::parse(std::string_view text) {
  DecimalText number;
  number.is_negative_ = take_sign(text) < 0;
  number.whole_ = take_digits(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    number.fraction_ = take_digits(text);
  }
  if (number.whole_.empty() && number.fraction_.empty()) return std::nullopt;
  if (text.empty()) return number;
  const auto exponent = text[0] == 'e' || text[0] == 'E' ? parse_long(text.substr(1)) : std::nullopt;
  if (!exponent || !std::in_range<std::int32_t>(*exponent)) return std::nullopt;
  number.exponent_ = static_cast<std::int32_t>(*exponent);
  return number;
}

std::optional<Int128> DecimalText::units(const Type& decimal, Extra extra_digits) const {
  const Int128 full = kPowersOfTen[decimal.precision() - 1];
  std::int64_t wanted = std::ssize(whole_) + exponent_ + decimal.scale();
  Int128 units = 0;
  for (const std::string_view digits : {whole_, fraction_}) {
    for (const char digit : digits) {
      if (--wanted >= 0) {
        if (units >= full) return std::nullopt;
        units = units * 10 + (digit - '0');
      } else if (extra_digits == Extra::Refuse && digit != '0') {
        return std::nullopt;
      } else if (wanted == -1 && digit >= '5') {
        ++units;
      }
    }
  }
  for (; wanted > 0 && units != 0; --wanted) {
    if (units >= full) return std::nullopt;
    units *= 10;
  }
  if (!has_at_most_digits(decimal.precision(), units)) return std::nullopt;
  return is_negative_ ? -units : units;
}

std::optional<Type> DecimalText::own_type() const {
  const std::size_t zeros = std::min(whole_.find_first_not_of('0'), whole_.size());
  const std::int64_t scale = std::max<std::int64_t>(std::ssize(fraction_) - exponent_, 0);
  const std::int64_t whole = std::max<std::int64_t>(std::ssize(whole_.substr(zeros)) + exponent_, 1);
  if (std::max(scale, whole + scale - (whole_.size() == zeros ? 1 : 0)) > kMaxDecimalDigits)
    return std::nullopt;
  return Type::decimal(std::min(static_cast<int>(whole + scale), kMaxDecimalDigits), static_cast<int>(scale));
}

void append_decimal(std::string& out, Int128 units, int scale) {
  if (units < 0) out += '-';
  const auto bits = static_cast<__uint128_t>(units);
  const __uint128_t size = units < 0 ? -bits : bits;
  const std::size_t start = out.size();
  if (size >> 64U == 0) {
    const fmt::format_int digits(static_cast<std::uint64_t>(size));
    out.append(digits.data(), digits.size());
  } else {
    fmt::format_to(std::back_inserter(out), "{}", size);
  }
  const auto min_digits = static_cast<std::size_t>(scale) + 1;
  if (out.size() - start < min_digits) out.insert(start, min_digits - (out.size() - start), '0');
  if (scale != 0) out.insert(out.end() - scale, '.');
}

double decimal_as_double(Int128 units, int scale) {
  std::array<char, 48> text;
  return *parse_double({text.data(), fmt::format_to(text.data(), "{}e-{}", units, scale)});
}

}  // namespace weir
