// Scans text eight bytes at a time (SWAR), with no branch on its length. These functions may read up to 32
// bytes past the text that they consume.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace weir {

static_assert(std::endian::native == std::endian::little, "the first byte of a word is its lowest");

constexpr std::uint64_t kEachByte = 0x0101010101010101;
constexpr std::uint64_t kTopBits = kEachByte * 0x80U;

inline std::uint64_t word_at(const char* at) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// These two return a mask whose lowest set bit is in the first matching byte. Higher bits may be false hits.
constexpr std::uint64_t bytes_below(std::uint64_t word, unsigned bound) {
  return (word - kEachByte * bound) & ~word & kTopBits;
}
constexpr std::uint64_t bytes_equal(std::uint64_t word, char byte) {
  return bytes_below(word ^ (kEachByte * static_cast<unsigned char>(byte)), 1);
}

constexpr auto kSmallPowersOfTen = [] {
  std::array<std::uint64_t, 20> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

struct Digits {
  std::uint64_t value;
  unsigned count;
};

/// Parses up to eight leading digits.
[[gnu::always_inline]] inline Digits first_digits(const char* at) {
  const std::uint64_t digits = word_at(at) ^ (kEachByte * '0');
  const unsigned count = std::countr_zero(((digits + kEachByte * (0x80U - 10)) | digits) & kTopBits) / 8;
  // Shift in two steps: with no digits the total is 64 bits, which is undefined for a single shift.
  std::uint64_t word = digits << (32 - 4 * count) << (32 - 4 * count);
  word = (word * 10 + (word >> 8U)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16U)) & 0x0000FFFF0000FFFF;
  return {(word * 10'000 + (word >> 32U)) & 0xFFFFFFFF, count};
}

/// Parses up to 24 leading digits. The value may wrap around if there are more than 19.
[[gnu::always_inline]] inline Digits digits_at(const char* at) {
  Digits all = first_digits(at);
  for (unsigned taken = 8; all.count == taken && taken < 24; taken += 8) {
    const Digits more = first_digits(at + taken);
    all = {all.value * kSmallPowersOfTen[more.count] + more.value, taken + more.count};
  }
  return all;
}

}  // namespace weir
