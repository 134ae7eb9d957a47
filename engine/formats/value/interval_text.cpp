// Parses and writes intervals. The functions are declared in value_text.hpp.
#include <algorithm>
#include <array>
#include <iterator>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/exact_amount.hpp"
#include "formats/value/value_text.hpp"

namespace weir {
namespace {

struct Unit {
  Nanos length;
  std::string_view singular;
  std::array<std::string_view, 4> other_spellings;
};

// There is no "m", which some would take for months.
constexpr std::array<Unit, 8> kUnitsLargestFirst{{
    {kWeek, "week", {"weeks", "w"}},
    {kDay, "day", {"days", "d"}},
    {kHour, "hour", {"hours", "h"}},
    {kMinute, "minute", {"minutes", "min", "mins"}},
    {kSecond, "second", {"seconds", "s", "sec", "secs"}},
    {kMillisecond, "millisecond", {"milliseconds", "ms"}},
    {kMicrosecond, "microsecond", {"microseconds", "us", "µs"}},
    {1, "nanosecond", {"nanoseconds", "ns"}},
}};

constexpr std::string_view kAmountCharacters = "0123456789.";

// Removes and returns the first `size` bytes, or all if there are fewer.
std::string_view take(std::string_view& text, std::size_t size) {
  const std::string_view front = text.substr(0, size);
  text.remove_prefix(front.size());
  return front;
}

std::optional<WideNanos> amount_of(std::string_view text, Nanos unit) {
  const auto amount = ExactAmount::parse(text);
  return amount ? amount->times(unit) : std::nullopt;
}

std::optional<WideNanos> sum_of_amounts(std::string_view text) {
  WideNanos sum = 0;
  while (!text.empty()) {
    const std::string_view amount = take(text, text.find_first_not_of(kAmountCharacters));
    const auto unit = interval_unit(trimmed(take(text, text.find_first_of(kAmountCharacters))));
    const auto part = unit ? amount_of(amount, *unit) : std::nullopt;
    if (!part || __builtin_add_overflow(sum, *part, &sum)) return std::nullopt;
  }
  return sum;
}

// Parses hours, followed by ":mm", or by ":mm:ss" and an optional fraction.
std::optional<WideNanos> clock_reading(std::string_view text) {
  const std::string_view hours_text = take(text, text.find(':'));
  const std::size_t point = std::min(text.find('.'), text.size());
  const bool has_seconds = point == 6 && text[3] == ':';
  if ((!has_seconds && (point != 3 || text.size() != 3)) || !std::ranges::all_of(hours_text, is_digit))
    return std::nullopt;
  const auto hours = amount_of(hours_text, kHour);
  const auto minutes = amount_of(text.substr(1, 2), kMinute);
  const auto seconds = amount_of(has_seconds ? text.substr(4) : "0", kSecond);
  if (!hours || !minutes || !seconds || *minutes >= kHour || *seconds >= kMinute) return std::nullopt;
  return *hours + *minutes + *seconds;
}

std::optional<WideNanos> unsigned_interval(std::string_view text) {
  if (text.empty() || is_digit(text.back())) {
    return text.find(':') == std::string_view::npos ? amount_of(text, kSecond) : clock_reading(text);
  }
  return sum_of_amounts(text);
}

std::optional<WideNanos> signed_interval(std::string_view text) {
  const int sign = take_sign(text);
  const auto length = unsigned_interval(text);
  return length ? std::optional(sign * *length) : std::nullopt;
}

// Parses amounts followed by hh:mm:ss, each with a sign of its own: "-2 days -01:00:00".
std::optional<WideNanos> amounts_and_clock(std::string_view amounts, std::string_view clock) {
  if (amounts.empty() || is_digit(amounts.back())) return std::nullopt;
  const auto first = signed_interval(amounts);
  const auto second = signed_interval(clock);
  WideNanos sum = 0;
  if (!first || !second || __builtin_add_overflow(*first, *second, &sum)) return std::nullopt;
  return sum;
}

std::uint64_t magnitude(Nanos interval) {
  const auto bits = static_cast<std::uint64_t>(interval);
  return interval < 0 ? -bits : bits;
}

}  // namespace

std::optional<Nanos> interval_unit(std::string_view word) {
  if (word.empty()) return std::nullopt;
  const auto is_word = [&](std::string_view spelling) { return equal_ignoring_case(spelling, word); };
  for (const Unit& unit : kUnitsLargestFirst) {
    if (is_word(unit.singular) || std::ranges::any_of(unit.other_spellings, is_word)) return unit.length;
  }
  return std::nullopt;
}

std::optional<Nanos> parse_interval(std::string_view text) {
  const std::size_t space = text.rfind(' ');
  const bool has_two_parts =
      space != std::string_view::npos && text.find(':', space) != std::string_view::npos;
  const auto interval = has_two_parts
                            ? amounts_and_clock(trimmed(text.substr(0, space)), text.substr(space + 1))
                            : signed_interval(text);
  if (!interval || *interval < kNoTime || *interval > kEndOfTime) return std::nullopt;
  return static_cast<Nanos>(*interval);
}

void append_interval(std::string& out, Nanos interval) {
  if (interval < 0) out += '-';
  const std::uint64_t length = magnitude(interval);
  fmt::format_to(std::back_inserter(out), "{}.{:09}", length / kSecond, length % kSecond);
  while (out.back() == '0') out.pop_back();
  if (out.back() == '.') out.pop_back();
}

std::string interval_in_words(Nanos interval) {
  if (interval == 0) return "0 seconds";
  const Unit& unit =
      *std::ranges::find_if(kUnitsLargestFirst, [&](const Unit& u) { return interval % u.length == 0; });
  const Nanos count = interval / unit.length;
  return fmt::format("{} {}{}", count, unit.singular, magnitude(count) == 1 ? "" : "s");
}

}  // namespace weir
