#include "syntax/literal_parser.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/decimal_text.hpp"
#include "formats/value_text.hpp"

namespace weir::syntax {
namespace {

using Kind = Token::Kind;

bool sees_unit(const TokenStream& tokens) {
  if (tokens.sees_any({"MONTH", "MONTHS", "YEAR", "YEARS"})) {
    fail_unsupported(tokens.here(), "an interval of months or years");
  }
  // Short spellings such as `s` and `min` are likelier to be aliases.
  const bool is_whole_word = tokens.peek().text.size() > 3 || tokens.sees("DAY");
  return tokens.sees(Kind::Word) && is_whole_word && interval_unit(tokens.peek().text);
}

ast::Expression interval(TokenStream& tokens, const Location& start, std::string text) {
  if (sees_unit(tokens)) text += " " + tokens.take().text;
  const auto nanos = parse_interval(trimmed(text));
  if (!nanos) {
    fail_at(tokens.since(start), fmt::format("'{}' is not an interval", excerpt(text)),
            "units go from NANOSECONDS to WEEKS, and an interval holds up to 292 years");
  }
  return literal(tokens.since(start), Type::Interval, *nanos);
}

ast::Expression number(TokenStream& tokens) {
  const Location start = tokens.here();
  std::string text = tokens.accept("-") ? "-" : "";
  const Token& digits = tokens.take();
  text += digits.text;
  if (sees_unit(tokens)) return interval(tokens, start, text);
  const Location where = tokens.since(start);
  if (digits.kind == Kind::Float) {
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
  return tokens.sees(Kind::Integer, ahead) || tokens.sees(Kind::Float, ahead);
}

ast::Expression literal(Location where, Type type, Value value) {
  return {.where = std::move(where), .type = std::move(type), .value = std::move(value)};
}

std::optional<ast::Expression> parse_unit(TokenStream& tokens) {
  if (!sees_unit(tokens)) return std::nullopt;
  const Location where = tokens.here();
  return literal(where, Type::Interval, *interval_unit(tokens.take().text));
}

std::optional<ast::Expression> parse_literal(TokenStream& tokens) {
  const Location start = tokens.here();
  if (sees_number(tokens, tokens.sees("-") ? 1 : 0)) return number(tokens);
  if (tokens.sees(Kind::String)) return literal(start, Type::String, tokens.take().text);
  if (tokens.accept("NULL")) return literal(start, Type::Null, {});
  if (tokens.accept("TRUE")) return literal(start, Type::Bool, std::int64_t{1});
  if (tokens.accept("FALSE")) return literal(start, Type::Bool, std::int64_t{0});
  if (!tokens.sees(Kind::String, 1)) return std::nullopt;
  if (tokens.accept("TIMESTAMP") || tokens.accept("DATE")) return timestamp(tokens, start);
  if (tokens.accept("INTERVAL")) return interval(tokens, start, tokens.take().text);
  if (tokens.sees("TIME")) fail_unsupported(start, "a TIME literal");
  return std::nullopt;
}

}  // namespace weir::syntax
