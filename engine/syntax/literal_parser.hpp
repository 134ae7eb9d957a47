// Parses SQL literals: numbers, strings, booleans, NULL, times and intervals.
#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// The `name` of a literal that shows a date or a time of day, and no offset from UTC.
constexpr std::string_view kWallTimeLiteral = "wall time";
constexpr std::size_t kDateLength = std::string_view("yyyy-mm-dd").size();

/// Parses a literal of any type, if one is next. A number includes its minus sign and its unit.
std::optional<ast::Expression> parse_literal(TokenStream& tokens);

/// Parses a unit such as SECONDS, if one is next, as an interval of that length.
std::optional<ast::Expression> parse_unit(TokenStream& tokens);

/// Whether the text of a timestamp ends in `Z` or in an offset from UTC.
bool has_utc_offset(std::string_view timestamp);

bool sees_number(const TokenStream& tokens, std::size_t ahead);

ast::Expression literal(Location where, Type type, Value value);

}  // namespace weir::syntax
