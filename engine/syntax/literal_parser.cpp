#include "syntax/literal_parser.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/value/decimal_text.hpp"
#include "formats/value/interval_text.hpp"
#include "formats/value/value_text.hpp"

namespace weir::syntax {
namespace {

ast::Expression months(const Location& where, std::int64_t count) {
  return {.kind = ast::Expression::Kind::Operator,
          .where = where,
          .name = "n months",
          .type = Type::Interval,
          .value = count};
}

bool sees_unit(const TokenStream& tokens) {
  const std::string& word = tokens.peek().text;
  // Abbreviations such as `s` and `min`, and `quarter`, are more likely to be aliases than units.
  const bool is_whole_word = word.size() > 3 || tokens.sees("DAY");
  return tokens.sees_any({"MONTH", "MONTHS", "YEAR", "YEARS"}) ||
         (tokens.sees(Token::Kind::Word) && is_whole_word && interval_unit(word));
}

ast::Expression interval(TokenStream& tokens, const Location& start, std::string text) {
  if (sees_unit(tokens)) text += " " + tokens.take().text;
  const Location where = tokens.since(start);
  const auto length = parse_sql_interval(trimmed(text));
  if (!length) {
    fail_at(where, fmt::format("'{}' is not an interval", excerpt(text)),
            "units go from NANOSECONDS to YEARS; months must be whole, and the rest holds up to 292 years");
  }
  const auto operation = [&](std::string name, ast::Expression a, ast::Expression b) {
    return ast::Expression{.kind = ast::Expression::Kind::Operator,
                           .where = where,
                           .name = std::move(name),
                           .arguments = {std::move(a), std::move(b)}};
  };
  ast::Expression rest = literal(where, Type::Interval, length->nanos);
  if (length->months == 0) return rest;
  ast::Expression whole = operation("*", literal(where, Type::Long, length->months), months(where, 1));
  return length->nanos == 0 ? std::move(whole) : operation("+", std::move(whole), std::move(rest));
}

ast::Expression wall_time_literal(Location where, Type type, Nanos value) {
  ast::Expression time = literal(std::move(where), std::move(type), value);
  time.name = kWallTimeLiteral;
  return time;
}

ast::Expression time_of_day(TokenStream& tokens, const Location& start) {
  const ast::Name text = tokens.string("a time of day");
  if (const auto time = parse_time_of_day(trimmed(text.text)))
    return wall_time_literal(tokens.since(start), Type::Interval, *time);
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
  const std::string keyword = lower_case(tokens.take().text);
  const bool has_zone = keyword == "timestamptz" || tokens.accept("WITH TIME ZONE");
  const ast::Name given = tokens.string("a time");
  std::string_view text = trimmed(given.text);
  if (keyword == "date" && parse_iso_time(text)) text = text.substr(0, kDateLength);
  const auto time = parse_iso_time(text);
  if (!time) {
    fail_at(given.where, fmt::format("'{}' is not a timestamp", excerpt(given.text)),
            "write it like '2024-01-02 14:30:00', between the years 1678 and 2261");
  }
  if (has_zone || has_utc_offset(text)) return literal(tokens.since(start), Type::Timestamp, *time);
  return wall_time_literal(tokens.since(start), Type::Timestamp, *time);
}

}  // namespace

bool has_utc_offset(std::string_view timestamp) {
  return timestamp.find_first_of("Zz+-", kDateLength) != std::string_view::npos;
}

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
  return months_in_unit(word) ? months(where, *months_in_unit(word))
                              : literal(where, Type::Interval, *interval_unit(word));
}

std::optional<ast::Expression> parse_literal(TokenStream& tokens) {
  const Location start = tokens.here();
  if (sees_number(tokens, tokens.sees("-") ? 1 : 0)) return number(tokens);
  if (tokens.sees(Token::Kind::String)) return literal(start, Type::String, tokens.take().text);
  if (tokens.accept("NULL")) return literal(start, Type::Null, {});
  if (tokens.accept("TRUE")) return literal(start, Type::Bool, std::int64_t{1});
  if (tokens.accept("FALSE")) return literal(start, Type::Bool, std::int64_t{0});
  if (tokens.sees("TIMESTAMP WITH TIME ZONE")) return timestamp(tokens, start);
  if (!tokens.sees(Token::Kind::String, 1)) return std::nullopt;
  if (tokens.sees_any({"TIMESTAMP", "TIMESTAMPTZ", "DATE"})) return timestamp(tokens, start);
  if (tokens.accept("INTERVAL")) return interval(tokens, start, tokens.take().text);
  if (tokens.accept("TIME")) return time_of_day(tokens, start);
  return std::nullopt;
}

}  // namespace weir::syntax
