// Parses types, and the field lists of schemas.
#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// The `name` of a timestamp's TypeForm if it is spelled `timestamptz` or `timestamp with time zone`.
constexpr std::string_view kTimestampWithZone = "timestamptz";

ast::TypeForm parse_type(TokenStream& tokens);
/// Parses a schema's name, or its fields and parents. For a table, pass `primary_key` to receive a PRIMARY
/// KEY clause that stands among the fields.
ast::SchemaForm parse_schema(TokenStream& tokens, std::vector<ast::Name>* primary_key = nullptr);
/// Parses `(a, b)`.
std::vector<ast::Name> parse_column_names(TokenStream& tokens);

/// The names of the built-in types, with their aliases.
std::vector<std::string> type_names();

}  // namespace weir::syntax
