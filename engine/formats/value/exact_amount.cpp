#include "formats/value/exact_amount.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"
#include "base/time/calendar.hpp"

namespace weir {
namespace {

constexpr std::size_t kMaxFractionDigits = 18;

// Infers an epoch's unit from its size. That is right in all four units for any time from March 1973 on.
Nanos epoch_unit(std::uint64_t count) {
  if (count < 100'000'000'000) return kSecond;
  if (count < 100'000'000'000'000) return kMillisecond;
  if (count < 100'000'000'000'000'000) return kMicrosecond;
  return 1;
}

}  // namespace

std::optional<ExactAmount> ExactAmount::parse(std::string_view text) {
  ExactAmount amount;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), amount.whole);
  if (error == std::errc::result_out_of_range) return std::nullopt;
  const bool has_whole = error == std::errc{};
  text.remove_prefix(stop - text.data());
  if (text.starts_with('.')) text.remove_prefix(1);
  if (text.empty() && !has_whole) return std::nullopt;

  while (text.ends_with('0')) text.remove_suffix(1);
  if (!std::ranges::all_of(text, is_digit)) return std::nullopt;
  for (const char digit : text.substr(0, kMaxFractionDigits)) {
    amount.numerator = (amount.numerator * 10) + (digit - '0');
    amount.denominator *= 10;
  }
  return amount;
}

std::optional<WideNanos> ExactAmount::times(Nanos unit) const {
  if (numerator == 0) return WideNanos{whole} * unit;
  if (unit == 1) return std::nullopt;
  return (WideNanos{whole} * unit) + ((WideNanos{numerator} * unit + denominator / 2) / denominator);
}

std::optional<Nanos> parse_epoch(std::string_view text) {
  const int sign = take_sign(text);
  const auto amount = ExactAmount::parse(text);
  if (!amount) return std::nullopt;
  const auto time = amount->times(epoch_unit(amount->whole));
  return time ? as_timestamp(sign * *time) : std::nullopt;
}

}  // namespace weir
