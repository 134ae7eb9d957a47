// Parses queries: SELECT with its clauses, joins, WITH and UNION ALL.
#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

ast::Query parse_query(TokenStream& tokens);
/// Parses a query and its closing parenthesis.
std::shared_ptr<const ast::Query> parse_rest_of_subquery(TokenStream& tokens);
/// Parses an item of a FROM clause, with its alias.
ast::Source parse_source(TokenStream& tokens);
std::optional<ast::Name> parse_alias(TokenStream& tokens);

}  // namespace weir::syntax
