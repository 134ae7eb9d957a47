#include "formats/lenient/number_sniffer.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace weir {
namespace {

using Marks = LenientNumber::Marks;

constexpr auto kHint =
    R"(give the option decimal = "." if commas stand between thousands, or decimal = "," if they start fractions)";

std::string cause_of(Marks marks) {
  if (marks == Marks::DecimalComma) return "whose comma casts doubt on the points of earlier numbers";
  return std::string("whose ") + (marks == Marks::AmbiguousComma ? "comma" : "point") +
         " may stand between thousands or start a fraction";
}

bool contradicts(Marks marks, char decimal_mark) {
  return decimal_mark == '.' ? marks == Marks::DecimalComma
                             : marks == Marks::PlainPoint || marks == Marks::DecimalPoint;
}

// Reads a number with no option and no other rows to go by. It may have no separators, and a point starts its
// fraction.
LenientResult<std::string> read_in_isolation(const LenientNumber& number, bool must_be_whole) {
  if (number.has_separators())
    return {{}, Ambiguity{"whose separators need an option on the network", kHint}};
  if (number.marks() == Marks::AmbiguousPoint && must_be_whole)
    return {{}, Ambiguity{cause_of(number.marks()), kHint}};
  return {number.plain('.')};
}

}  // namespace

NumberSniffer::NumberSniffer(const TextOptions& options, DecimalPoints points)
    : given_mark_(options.decimal),
      currencies_(options.currencies),
      is_from_network_(options.is_from_network),
      is_trusting_(points == DecimalPoints::Trusted) {
  update_is_plain();
}

LenientResult<std::string> NumberSniffer::read(std::string_view text, bool must_be_whole) {
  const auto number = LenientNumber::parse(text);
  if (!number) return {};
  if (!allows_currency(number->currency())) {
    return {{},
            Ambiguity{"whose currency would be lost",
                      fmt::format(R"(give the option currency = "{}" to read it as a bare number)",
                                  number->currency())}};
  }
  const Marks marks = number->marks();
  if (given_mark_)
    return {contradicts(marks, *given_mark_) ? std::nullopt : std::optional(number->plain(*given_mark_))};
  if (is_from_network_) return read_in_isolation(*number, must_be_whole);
  const auto mark = decimal_mark_of(marks, must_be_whole);
  if (!mark) {
    const bool is_slight = marks == Marks::AmbiguousPoint && !must_be_whole;
    return {{},
            Ambiguity{cause_of(marks), kHint,
                      is_slight                      ? Ambiguity::Kind::Slight
                      : marks == Marks::DecimalComma ? Ambiguity::Kind::OfEarlierRows
                                                     : Ambiguity::Kind::Ambiguous}};
  }
  learn(marks);
  return {number->plain(*mark)};
}

bool NumberSniffer::allows_currency(const std::string& currency) const {
  if (currency.empty()) return true;
  return currencies_.empty() ? !is_from_network_
                             : std::ranges::find(currencies_, currency) != currencies_.end();
}

std::optional<char> NumberSniffer::decimal_mark_of(Marks marks, bool must_be_whole) {
  const bool has_points = has_plain_point_ || has_decimal_point_;
  if (marks == Marks::DecimalComma)
    return has_assumed_point_ && !has_points ? std::nullopt : std::optional(',');
  if (marks != Marks::AmbiguousComma && marks != Marks::AmbiguousPoint) return '.';
  if (has_only_decimal_commas()) return ',';
  // Decimal points occur in files of every locale, so `12.5` does not show what the comma in `1,234` means.
  if (marks == Marks::AmbiguousComma)
    return has_decimal_point_ && !has_decimal_comma_ ? std::optional('.') : std::nullopt;
  if (has_points) return '.';
  if (must_be_whole || !is_trusting_) return std::nullopt;
  has_assumed_point_ |= !is_learning_;
  return '.';
}

void NumberSniffer::learn_from(std::string_view text) {
  const auto number = LenientNumber::parse(text);
  if (number && number->marks() == Marks::DecimalComma && !has_assumed_point_) learn(Marks::DecimalComma);
}

void NumberSniffer::learn(Marks marks) {
  has_plain_point_ |= marks == Marks::PlainPoint;
  has_decimal_point_ |= marks == Marks::DecimalPoint;
  has_decimal_comma_ |= marks == Marks::DecimalComma;
  update_is_plain();
}

void NumberSniffer::set_is_learning(bool is_learning) {
  is_learning_ = is_learning;
  update_is_plain();
}

void NumberSniffer::trust() { is_trusting_ = true; }

void NumberSniffer::update_is_plain() {
  const bool has_points = has_plain_point_ || has_decimal_point_ || has_assumed_point_;
  is_plain_ = given_mark_ ? given_mark_ == '.' : is_from_network_ || (!is_learning_ && has_points);
}

}  // namespace weir
