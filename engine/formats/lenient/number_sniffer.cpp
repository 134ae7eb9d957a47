#include "formats/lenient/number_sniffer.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace weir {
namespace {

using Marks = LenientNumber::Marks;

constexpr auto kHint =
    R"(give the option decimal = "." if commas stand between thousands, or decimal = "," if they start fractions)";

// So many of a file's first points bypass the fast path, in order to show which columns have points.
constexpr std::size_t kExaminedPoints = 100;

Ambiguity separator_ambiguity(Marks marks, Ambiguity::Kind kind = Ambiguity::Kind::Ambiguous) {
  return {fmt::format("whose {} may stand between thousands or start a fraction",
                      marks == Marks::AmbiguousComma ? "comma" : "point"),
          kHint, kind};
}

// Reads a number with no option and no other rows to go by. It may have no separators, and a point starts its
// fraction.
LenientResult<std::string> read_in_isolation(const LenientNumber& number, bool must_be_whole) {
  if (number.has_separators())
    return {{}, Ambiguity{"whose separators need an option on the network", kHint}};
  if (number.marks() == Marks::AmbiguousPoint && must_be_whole)
    return {{}, separator_ambiguity(number.marks())};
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

LenientResult<std::string> NumberSniffer::read(std::string_view text, const Column& column) {
  const auto number = LenientNumber::parse(text);
  if (!number) return {};
  ColumnStyle& style = styles_[&column];
  if (auto ambiguity = check_currency(number->currency(), style)) return {{}, std::move(ambiguity)};
  if (given_mark_) {
    const bool agrees = number->decimal_mark().value_or(*given_mark_) == *given_mark_;
    return {agrees ? std::optional(number->plain(*given_mark_)) : std::nullopt};
  }
  if (is_from_network_) return read_in_isolation(*number, column.type.is_integer());
  auto [mark, ambiguity] = decimal_mark_of(*number, column.type.is_integer(), style);
  if (!mark) return {{}, std::move(ambiguity)};
  points_read_ += !is_learning_ && mark == '.' && number->marks() != Marks::NoEvidence ? 1 : 0;
  update_is_plain();
  return {number->plain(*mark)};
}

std::optional<Ambiguity> NumberSniffer::check_currency(const std::string& currency,
                                                       ColumnStyle& style) const {
  if (currency.empty() || std::ranges::count(currencies_, currency) != 0) return std::nullopt;
  if (is_from_network_ || !currencies_.empty())
    return Ambiguity{"whose currency would be lost",
                     fmt::format(R"(give the option currency = "{}" to read it as a bare number)", currency)};
  if (style.currency.empty()) style.currency = currency;
  if (style.currency == currency) return std::nullopt;
  return Ambiguity{
      fmt::format("whose currency is not the {} of the column's other numbers", style.currency),
      fmt::format(R"(give the option currency = "{},{}" to drop both, or read the column as a string)",
                  style.currency, currency)};
}

LenientResult<char> NumberSniffer::decimal_mark_of(const LenientNumber& number, bool must_be_whole,
                                                   ColumnStyle& style) {
  const Marks marks = number.marks();
  if (const std::optional<char> own = number.decimal_mark()) {
    if (own == ',' && has_assumed_point_ && !has_points())
      return {{},
              Ambiguity{"whose comma casts doubt on the points of earlier numbers", kHint,
                        Ambiguity::Kind::OfEarlierRows}};
    if (style.decimal_mark.value_or(*own) != own) {
      style.has_both_marks = true;
      return {{}, Ambiguity{"whose column has both decimal commas and decimal points", kHint}};
    }
    learn(marks);
    return {style.decimal_mark = own};
  }
  if (marks == Marks::NoEvidence) return {'.'};
  if (style.has_both_marks) return {{}, separator_ambiguity(marks)};
  // A decimal mark does not show what the other mark means: `0,5` says nothing of `1.125`, and `12.5` nothing
  // of `1,234`. Only a number with thousands separators does.
  if (marks == Marks::AmbiguousComma) {
    if (style.decimal_mark == ',' || (has_commas() && !has_points())) return {','};
    if (has_seen(Marks::DecimalPoint) && !has_commas()) return {'.'};
    return {{}, separator_ambiguity(marks)};
  }
  if (has_seen(Marks::DecimalComma) && !has_points()) return {','};
  if (style.decimal_mark == '.' || (has_points() && !has_commas())) return {'.'};
  if (must_be_whole || has_commas()) return {{}, separator_ambiguity(marks)};
  if (!is_trusting_) return {{}, separator_ambiguity(marks, Ambiguity::Kind::Slight)};
  has_assumed_point_ |= !is_learning_;
  return {'.'};
}

void NumberSniffer::learn_from(std::string_view text) {
  const auto number = LenientNumber::parse(text);
  if (number && number->decimal_mark() == ',' && !has_assumed_point_) learn(number->marks());
}

void NumberSniffer::set_is_learning(bool is_learning) {
  is_learning_ = is_learning;
  update_is_plain();
}

void NumberSniffer::update_is_plain() {
  const bool has_only_points = points_read_ >= kExaminedPoints && !has_commas();
  is_plain_ = given_mark_ ? given_mark_ == '.' : is_from_network_ || (!is_learning_ && has_only_points);
}

}  // namespace weir
