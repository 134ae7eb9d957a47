#include "functions/helpers/decimals.hpp"

#include <cmath>

#include "base/text.hpp"
#include "formats/value/decimal_text.hpp"

namespace weir::helpers {

bool multiply_wide(KernelContext* context, std::uint64_t a_low, std::int64_t a_high, std::uint64_t b_low,
                   std::int64_t b_high) noexcept {
  return !__builtin_mul_overflow(int128_of(a_low, a_high), int128_of(b_low, b_high), &context->wide_result);
}

bool remainder_wide(KernelContext* context, std::uint64_t a_low, std::int64_t a_high, std::uint64_t b_low,
                    std::int64_t b_high) noexcept {
  const Int128 divisor = int128_of(b_low, b_high);
  if (divisor != 0) context->wide_result = int128_of(a_low, a_high) % divisor;
  return divisor != 0;
}

bool drop_digits(KernelContext* context, std::uint64_t low, std::int64_t high, int digits,
                 bool rounds) noexcept {
  const Int128 value = int128_of(low, high);
  const Int128 unit = kPowersOfTen[digits];
  context->wide_result = (rounds ? value + (value < 0 ? -unit : unit) / 2 : value) / unit;
  return rounds || context->wide_result * unit == value;
}

double decimal_to_double(std::uint64_t low, std::int64_t high, int scale) noexcept {
  return decimal_as_double(int128_of(low, high), scale);
}

bool decimal_from_double(KernelContext* context, double value, int scale) noexcept {
  const double units = std::round(value * static_cast<double>(kPowersOfTen[scale]));
  if (!(std::abs(units) < 0x1p127)) return false;
  context->wide_result = static_cast<Int128>(units);
  return true;
}

bool decimal_from_text(KernelContext* context, const char* data, std::size_t size, int scale) noexcept {
  const auto number = DecimalText::parse(trimmed({data, size}));
  const auto units = number
                         ? number->units(Type::decimal(kMaxDecimalDigits, scale), DecimalText::Extra::Round)
                         : std::nullopt;
  context->wide_result = units.value_or(0);
  return units.has_value();
}

void decimal_to_text(KernelContext* context, std::uint64_t low, std::int64_t high, int scale) noexcept {
  context->scratch.clear();
  append_decimal(context->scratch, int128_of(low, high), scale);
  context->text_result = detail::Text::of(context->arena.copy(context->scratch));
}

double mean_of_decimals(const SplitSum* lows, const SplitSum* rests, std::int64_t count, int scale) noexcept {
  const Int128 upper = lows->wraps + (rests == nullptr ? 0 : int128_of(0, rests->wraps) + rests->low);
  const long double sum = static_cast<long double>(upper) * 0x1p64L + lows->low;
  return static_cast<double>(sum / (static_cast<long double>(kPowersOfTen[scale]) * count));
}

}  // namespace weir::helpers
