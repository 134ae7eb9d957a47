#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// A literal of any type, if one is next. A number takes its minus sign and its unit with it.
std::optional<ast::Expression> parse_literal(TokenStream& tokens);

/// A unit such as SECONDS, as an interval of that length, if one is next.
std::optional<ast::Expression> parse_unit(TokenStream& tokens);

bool sees_number(const TokenStream& tokens, std::size_t ahead);

ast::Expression literal(Location where, Type type, Value value);

}  // namespace weir::syntax
