// 128-bit integers, for decimals and for time arithmetic that must not overflow.
#pragma once

#include <array>
#include <cstdint>

namespace weir {

using Int128 = __int128_t;

constexpr Int128 int128_of(std::uint64_t low, std::int64_t high) {
  return (static_cast<Int128>(high) << 64U) | low;
}
constexpr std::int64_t low_half(Int128 value) { return static_cast<std::int64_t>(value); }
constexpr std::int64_t high_half(Int128 value) { return static_cast<std::int64_t>(value >> 64U); }

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, 39> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// Whether `value` has at most that many decimal digits. `digits` may be up to 38.
constexpr bool has_at_most_digits(int digits, Int128 value) {
  return value < kPowersOfTen[digits] && value > -kPowersOfTen[digits];
}

}  // namespace weir
