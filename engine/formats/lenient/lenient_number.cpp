#include "formats/lenient/lenient_number.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "base/text.hpp"

namespace weir {
namespace {

using Marks = LenientNumber::Marks;
using Words = std::span<const std::string_view>;

constexpr auto kSpaces = std::to_array<std::string_view>({" ", "\t", "\u00A0", "\u202F", "\u2009"});
constexpr auto kApostrophes = std::to_array<std::string_view>({"'", "\u2019"});
constexpr auto kMinusSigns = std::to_array<std::string_view>({"-", "\u2212", "\u2013"});
// Only these currencies are accepted, because other letters beside a number may change its size: 5 BLN. A
// symbol that contains another must come before it.
constexpr auto kCurrencies = std::to_array<std::string_view>(
    {"US$", "HK$", "NZ$", "CA$", "AU$", "A$",  "C$",  "R$",  "S$",  "$",   "€",    "£",    "¥",
     "￥",  "₹",   "₩",   "₽",   "₺",   "₪",   "₿",   "zł",  "Kč",  "kr",  "USDT", "USDC", "USD",
     "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "CNY", "HKD", "SGD", "INR",  "SEK",  "NOK",
     "DKK", "PLN", "CZK", "HUF", "TRY", "ZAR", "BRL", "MXN", "KRW", "RUB", "BTC",  "ETH"});

bool take_prefix(std::string_view& text, Words words) {
  const auto found =
      std::ranges::find_if(words, [&](std::string_view word) { return text.starts_with(word); });
  if (found != words.end()) text.remove_prefix(found->size());
  return found != words.end();
}

bool take_suffix(std::string_view& text, Words words) {
  const auto found = std::ranges::find_if(words, [&](std::string_view word) { return text.ends_with(word); });
  if (found != words.end()) text.remove_suffix(found->size());
  return found != words.end();
}

bool take_around(std::string_view& text, std::string_view before, std::string_view after) {
  if (text.size() < before.size() + after.size() || !text.starts_with(before) || !text.ends_with(after))
    return false;
  text = text.substr(before.size(), text.size() - before.size() - after.size());
  return true;
}

bool take_currency(std::string_view& text, std::string& currency) {
  const std::string_view whole = text;
  if (take_prefix(text, kCurrencies)) {
    currency = whole.substr(0, whole.size() - text.size());
  } else if (take_suffix(text, kCurrencies)) {
    currency = whole.substr(text.size());
  }
  return !currency.empty();
}

// Strips a sign and a currency, each on either side and in any order. Returns whether the number is negative.
bool take_affixes(std::string_view& text, std::string& currency) {
  // Exports write `="123"` to keep a spreadsheet from reformatting the cell.
  take_around(text, "=\"", "\"");
  bool has_sign = false;
  bool is_negative = false;
  while (text.empty() || !is_digit(text.front()) || !is_digit(text.back())) {
    text = without_spaces_around(text);
    if (!has_sign &&
        (take_around(text, "(", ")") || take_prefix(text, kMinusSigns) || take_suffix(text, kMinusSigns))) {
      has_sign = is_negative = true;
    } else if (!has_sign && take_around(text, "+", "")) {
      has_sign = true;
    } else if (!currency.empty() || !take_currency(text, currency)) {
      break;
    }
  }
  return is_negative;
}

// Whether the digits are grouped as thousands: in threes, or in twos before the last three, as in India.
bool are_thousands(std::span<const std::size_t> groups) {
  if (groups.size() == 1) return true;
  const auto middle = groups.subspan(1, groups.size() - 2);
  const std::size_t size = middle.empty() ? 3 : middle.front();
  return (size == 2 || size == 3) && groups.front() >= 1 && groups.front() <= size && groups.back() == 3 &&
         std::ranges::count(middle, size) == std::ssize(middle);
}

std::optional<Marks> marks_of(std::string_view digits, bool has_exponent) {
  std::vector<std::size_t> groups{0};
  std::string marks;
  for (const char c : digits) {
    if (is_digit(c)) {
      ++groups.back();
    } else {
      marks += c;
      groups.push_back(0);
    }
  }
  if (marks.size() == digits.size()) return std::nullopt;
  if (marks.empty()) return Marks::NoEvidence;
  const char last = marks.back();
  const bool may_be_grouped = !digits.starts_with('0');
  if (marks == "." || marks == ",") {
    if (may_be_grouped && !has_exponent && are_thousands(groups))
      return last == ',' ? Marks::AmbiguousComma : Marks::AmbiguousPoint;
    if (last == '.') return Marks::PlainPoint;
    return groups.back() == 0 ? std::nullopt : std::optional(Marks::PlainComma);
  }
  const char grouping = marks.front();
  const bool has_fraction = last != grouping && last != ' ';
  if (has_fraction) {
    marks.pop_back();
    groups.pop_back();
  }
  if (!may_be_grouped || marks.find_first_not_of(grouping) != std::string::npos || !are_thousands(groups))
    return std::nullopt;
  if (has_fraction && last == '.') return Marks::DecimalPoint;
  if (has_fraction) return grouping == '.' ? Marks::DecimalComma : Marks::PlainComma;
  return grouping == ',' ? Marks::DecimalPoint : grouping == '.' ? Marks::DecimalComma : Marks::NoEvidence;
}

}  // namespace

std::string_view without_spaces_around(std::string_view text) {
  while (take_prefix(text, kSpaces) || take_suffix(text, kSpaces)) {
  }
  return text;
}

bool LenientNumber::is_currency(std::string_view word) {
  return std::ranges::find(kCurrencies, word) != kCurrencies.end();
}

std::optional<LenientNumber> LenientNumber::parse(std::string_view text) {
  LenientNumber number;
  number.is_negative_ = take_affixes(text, number.currency_);
  while (!text.empty() && text.front() != 'e' && text.front() != 'E') {
    if (is_digit(text.front()) || text.front() == '.' || text.front() == ',') {
      number.digits_ += text.front();
      text.remove_prefix(1);
    } else if (take_prefix(text, kSpaces) || take_prefix(text, kApostrophes)) {
      number.digits_ += ' ';
    } else {
      return std::nullopt;
    }
  }
  number.exponent_ = text;
  const auto marks = marks_of(number.digits_, !text.empty());
  if (!marks) return std::nullopt;
  number.marks_ = *marks;
  return number;
}

std::string LenientNumber::plain(char decimal_mark) const {
  std::string text = is_negative_ ? "-" : "";
  for (const char c : digits_) {
    if (is_digit(c) || c == decimal_mark) text += is_digit(c) ? c : '.';
  }
  return text + exponent_;
}

}  // namespace weir
