// The C++ type of SQL's decimals.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace weir {
namespace detail {

[[noreturn]] void refuse_decimal(__int128_t units, int precision, int scale);
__int128_t parse_decimal(std::string_view text, int precision, int scale);
std::string decimal_text(__int128_t units, int scale);
double decimal_double(__int128_t units, int scale);

}  // namespace detail

/// SQL's `decimal(Precision, Scale)`: a whole number of units of 10^-Scale, with at most `Precision` digits.
/// Nothing is ever cut or rounded: what does not fit throws weir::Error.
template <int Precision, int Scale>
class Decimal {
  static_assert(Precision >= 1 && Precision <= 38 && Scale >= 0 && Scale <= Precision);

 public:
  using Units = std::conditional_t<(Precision <= 18), std::int64_t, __int128_t>;

  constexpr Decimal() = default;

  /// `Decimal<10, 2>::from_units(18170)` is 181.70.
  static constexpr Decimal from_units(__int128_t units) {
    if (units >= kBound || units <= -kBound) detail::refuse_decimal(units, Precision, Scale);
    Decimal decimal;
    decimal.units_ = static_cast<Units>(units);
    return decimal;
  }
  static Decimal parse(std::string_view text) {
    return from_units(detail::parse_decimal(text, Precision, Scale));
  }

  constexpr Units units() const { return units_; }
  /// The value as text, with all the digits of its scale.
  std::string to_string() const { return detail::decimal_text(units_, Scale); }
  /// The nearest double.
  double to_double() const { return detail::decimal_double(units_, Scale); }

  friend constexpr auto operator<=>(Decimal, Decimal) = default;

 private:
  static constexpr __int128_t kBound = [] {
    __int128_t bound = 1;
    for (int digit = 0; digit < Precision; ++digit) bound *= 10;
    return bound;
  }();

  Units units_ = 0;
};

}  // namespace weir
