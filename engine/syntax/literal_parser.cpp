#include "syntax/literal_parser.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/value/decimal_text.hpp"
#include "formats/value/value_text.hpp"

namespace weir::syntax {
namespace {

std::optional<std::int64_t> months_in(std::string_view unit) {
  const std::string word = lower_case(unit);
  if (word == "month" || word == "months") return 1;
  return word == "year" || word == "years" ? std::optional(12) : std::nullopt;
}

ast::Expression months(const Location& where, std::int64_t count) {
  return {.kind = ast::Expression::Kind::Operator,
          .where = where,
          .name = "n months",
          .type = Type::Interval,
          .value = count};
}

bool sees_unit(const TokenStream& tokens) {
  const std::string& word = tokens.peek().text;
  // Abbreviations such as `s` and `min` are more likely to be aliases than units.
  const bool is_whole_word = word.size() > 3 || tokens.sees("DAY");
  return tokens.sees(Token::Kind::Word) && is_whole_word && (interval_unit(word) || months_in(word));
}

ast::Expression interval(TokenStream& tokens, const Location& start, std::string text) {
  if (sees_unit(tokens)) text += " " + tokens.take().text;
  const Location where = tokens.since(start);
  if (const auto nanos = parse_interval(trimmed(text))) return literal(where, Type::Interval, *nanos);
  const std::vector<std::string> words = words_of(trimmed(text));
  if (words.size() == 2 && parse_long(words[0]) && months_in(words[1])) {
    return {.kind = ast::Expression::Kind::Operator,
            .where = where,
            .name = "*",
            .arguments = {literal(where, Type::Long, *parse_long(words[0])),
                          months(where, *months_in(words[1]))}};
  }
  fail_at(where, fmt::format("'{}' is not an interval", excerpt(text)),
          "units go from NANOSECONDS to WEEKS, and an interval holds up to 292 years");
}

ast::Expression time_of_day(TokenStream& tokens, const Location& start) {
  const ast::Name text = tokens.string("a time of day");
  const bool has_colon = text.text.find(':') != std::string::npos;
  const auto time = has_colon ? parse_interval(trimmed(text.text)) : std::nullopt;
  if (time && *time >= 0 && *time <= kDay) return literal(tokens.since(start), Type::Interval, *time);
  fail_at(text.where, fmt::format("'{}' is not a time of day", excerpt(text.text)),
          "write it like '09:30' or '16:00:00.5'");
}

ast::Expression number(TokenStream& tokens) {
  const Location start = tokens.here();
  std::string text = tokens.accept("-") ? "-" : "";
  const Token& digits = tokens.take();
  text += digits.text;
  if (sees_unit(tokens)) return interval(tokens, start, text);
  const Location where = tokens.since(start);
  if (digits.kind == Token::Kind::Float) {
    const auto value = parse_double(text);
    if (!value || std::isinf(*value)) fail_at(where, "this number is out of range for double");
    ast::Expression real = literal(where, Type::Double, *value);
    if (text.find('.') != std::string::npos) real.name = text;
    return real;
  }
  const auto value = parse_long(text);
  if (!value) {
    const DecimalText large = *DecimalText::parse(text);
    if (const auto type = large.own_type()) return literal(where, *type, DecimalValue{*large.units(*type)});
    fail_at(where, "this number is out of range for long and for decimal", "with a point it is a double");
  }
  return literal(where, std::in_range<std::int32_t>(*value) ? Type::Int : Type::Long, *value);
}

ast::Expression timestamp(TokenStream& tokens, const Location& start) {
  const ast::Name text = tokens.string("a time");
  const auto time = parse_iso_time(trimmed(text.text));
  if (!time) {
    fail_at(text.where, fmt::format("'{}' is not a timestamp", excerpt(text.text)),
            "write it like '2024-01-02 14:30:00', between the years 1678 and 2261");
  }
  return literal(tokens.since(start), Type::Timestamp, *time);
}

}  // namespace

bool sees_number(const TokenStream& tokens, std::size_t ahead) {
  return tokens.sees(Token::Kind::Integer, ahead) || tokens.sees(Token::Kind::Float, ahead);
}

ast::Expression literal(Location where, Type type, Value value) {
  return {.where = std::move(where), .type = std::move(type), .value = std::move(value)};
}

std::optional<ast::Expression> parse_unit(TokenStream& tokens) {
  if (!sees_unit(tokens)) return std::nullopt;
  const Location where = tokens.here();
  const std::string& word = tokens.take().text;
  return months_in(word) ? months(where, *months_in(word))
                         : literal(where, Type::Interval, *interval_unit(word));
}

std::optional<ast::Expression> parse_literal(TokenStream& tokens) {
  const Location start = tokens.here();
  if (sees_number(tokens, tokens.sees("-") ? 1 : 0)) return number(tokens);
  if (tokens.sees(Token::Kind::String)) return literal(start, Type::String, tokens.take().text);
  if (tokens.accept("NULL")) return literal(start, Type::Null, {});
  if (tokens.accept("TRUE")) return literal(start, Type::Bool, std::int64_t{1});
  if (tokens.accept("FALSE")) return literal(start, Type::Bool, std::int64_t{0});
  if (!tokens.sees(Token::Kind::String, 1)) return std::nullopt;
  if (tokens.accept("TIMESTAMP") || tokens.accept("DATE")) return timestamp(tokens, start);
  if (tokens.accept("INTERVAL")) return interval(tokens, start, tokens.take().text);
  if (tokens.accept("TIME")) return time_of_day(tokens, start);
  return std::nullopt;
}

}  // namespace weir::syntax
