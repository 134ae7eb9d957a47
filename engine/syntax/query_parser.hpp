#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

ast::Query parse_query(TokenStream& tokens);
/// With its alias.
ast::Source parse_source(TokenStream& tokens);
std::optional<ast::Name> parse_alias(TokenStream& tokens);

}  // namespace weir::syntax
