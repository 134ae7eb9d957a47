// Hashing primitives, and a stable hash.
#pragma once

#include <cstdint>
#include <string_view>

namespace weir {

/// 2^64 over the golden ratio: multiplying by it spreads every bit upwards.
constexpr std::uint64_t kHashMultiplier = 0x9E3779B97F4A7C15;

/// Multiplies into 128 bits, and xors the two halves of the product.
constexpr std::uint64_t multiply_fold(std::uint64_t a, std::uint64_t b) {
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

/// A hash that is the same in every run, so it may be stored or compared between processes. It has no random
/// seed, so hash tables of rows do not use it.
class Fingerprint {
 public:
  Fingerprint& add(std::uint64_t word) {
    value_ = multiply_fold((value_ + kHashMultiplier) ^ word, kHashMultiplier);
    return *this;
  }

  Fingerprint& add(std::string_view text) {
    for (const char c : text) add(static_cast<unsigned char>(c));
    return add(text.size());
  }

  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

}  // namespace weir
