// Parses and writes intervals. Most of the functions are declared in value_text.hpp.
#include "formats/value/interval_text.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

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

constexpr std::array<Unit, 8> kUnitsLargestFirst{{
    {kWeek, "week", {"weeks", "w"}},
    {kDay, "day", {"days", "d"}},
    {kHour, "hour", {"hours", "h", "hr", "hrs"}},
    {kMinute, "minute", {"minutes", "min", "mins", "m"}},
    {kSecond, "second", {"seconds", "s", "sec", "secs"}},
    {kMillisecond, "millisecond", {"milliseconds", "ms"}},
    {kMicrosecond, "microsecond", {"microseconds", "us", "µs"}},
    {1, "nanosecond", {"nanoseconds", "ns"}},
}};

constexpr auto kUnitsOfMonths = std::to_array<std::pair<std::string_view, int>>({{"month", 1},
                                                                                 {"months", 1},
                                                                                 {"mon", 1},
                                                                                 {"mons", 1},
                                                                                 {"quarter", 3},
                                                                                 {"quarters", 3},
                                                                                 {"year", 12},
                                                                                 {"years", 12},
                                                                                 {"y", 12},
                                                                                 {"yr", 12},
                                                                                 {"yrs", 12}});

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

/// What an amount with no sign of its own takes for its sign.
enum class MissingSign { Plus, OfPreviousAmount };

std::optional<SqlInterval> narrowed(WideNanos months, WideNanos nanos) {
  if (months != static_cast<std::int32_t>(months) || nanos < kNoTime || nanos > kEndOfTime)
    return std::nullopt;
  return SqlInterval{static_cast<std::int64_t>(months), static_cast<Nanos>(nanos)};
}

// Parses amounts with units, which a clock's reading may follow.
std::optional<SqlInterval> sum_of_amounts(std::string_view text, MissingSign missing_sign) {
  if (text.empty()) return std::nullopt;
  WideNanos months = 0;
  WideNanos nanos = 0;
  for (int sign = 1; !text.empty();) {
    const bool has_sign = text.starts_with('-') || text.starts_with('+');
    const int own_sign = take_sign(text);
    if (has_sign || missing_sign == MissingSign::Plus) sign = own_sign;
    const std::size_t amount_size = text.find_first_not_of("0123456789.");
    if (amount_size != std::string_view::npos && text[amount_size] == ':') {
      const auto clock = clock_reading(text);
      if (!clock || __builtin_add_overflow(nanos, own_sign * *clock, &nanos)) return std::nullopt;
      break;
    }
    const std::string_view amount = take(text, amount_size);
    const std::string_view word = trimmed(take(text, text.find_first_of("0123456789.+-")));
    const auto length = interval_unit(word);
    const auto unit = length ? length : months_in_unit(word);
    const auto part = unit ? amount_of(amount, *unit) : std::nullopt;
    WideNanos& sum = length ? nanos : months;
    if (!part || __builtin_add_overflow(sum, sign * *part, &sum)) return std::nullopt;
  }
  return narrowed(months, nanos);
}

std::optional<SqlInterval> seconds_or_amounts(std::string_view text, MissingSign missing_sign) {
  if (text.empty() || !is_digit(text.back()) || text.find(':') != std::string_view::npos)
    return sum_of_amounts(text, missing_sign);
  const int sign = take_sign(text);
  const auto length = amount_of(text, kSecond);
  return length ? narrowed(0, sign * *length) : std::nullopt;
}

std::uint64_t magnitude(Nanos interval) {
  const auto bits = static_cast<std::uint64_t>(interval);
  return interval < 0 ? -bits : bits;
}

}  // namespace

std::optional<Nanos> interval_unit(std::string_view word) {
  // Traders write a month as 1M.
  if (word.empty() || word == "M") return std::nullopt;
  const auto is_word = [&](std::string_view spelling) { return equal_ignoring_case(spelling, word); };
  for (const Unit& unit : kUnitsLargestFirst) {
    if (is_word(unit.singular) || std::ranges::any_of(unit.other_spellings, is_word)) return unit.length;
  }
  return std::nullopt;
}

std::optional<std::int64_t> months_in_unit(std::string_view word) {
  for (const auto& [spelling, months] : kUnitsOfMonths) {
    if (equal_ignoring_case(spelling, word)) return months;
  }
  return std::nullopt;
}

// Programs write minus 90 minutes as "-1h30m", and journals hold parameters in this form.
std::optional<Nanos> parse_interval(std::string_view text) {
  const auto interval = seconds_or_amounts(text, MissingSign::OfPreviousAmount);
  return interval && interval->months == 0 ? std::optional(interval->nanos) : std::nullopt;
}

std::optional<SqlInterval> parse_sql_interval(std::string_view text) {
  constexpr std::string_view kAgo = " ago";
  const std::size_t end = text.size() - std::min(text.size(), kAgo.size());
  if (!equal_ignoring_case(text.substr(end), kAgo)) return seconds_or_amounts(text, MissingSign::Plus);
  const auto interval = sum_of_amounts(text.substr(0, end), MissingSign::Plus);
  return interval ? narrowed(-WideNanos{interval->months}, -WideNanos{interval->nanos}) : std::nullopt;
}

std::optional<Nanos> parse_time_of_day(std::string_view text) {
  const auto time = text.find(':') != std::string_view::npos ? clock_reading(text) : std::nullopt;
  return time && *time <= kDay ? std::optional(static_cast<Nanos>(*time)) : std::nullopt;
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
