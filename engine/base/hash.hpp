#pragma once

#include <cstdint>
#include <string_view>

namespace weir {

/// 2^64 over the golden ratio: multiplying by it spreads every bit upwards.
constexpr std::uint64_t kSpreader = 0x9E3779B97F4A7C15;

constexpr std::uint64_t multiply_fold(std::uint64_t a, std::uint64_t b) {
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

/// A hash that is the same in every run, for what the program's text says and not for what rows hold.
class Fingerprint {
 public:
  Fingerprint& add(std::uint64_t word) {
    value_ = multiply_fold((value_ + kSpreader) ^ word, kSpreader);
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
