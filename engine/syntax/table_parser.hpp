// Parses the statements and clauses that only tables have.
#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// Parses what follows CREATE [INPUT] TABLE.
ast::CreateTable parse_table(TokenStream& tokens, bool is_input);
/// Parses what follows ON CONFLICT.
void parse_on_conflict(TokenStream& tokens, ast::OnConflict& clause);
// These two parse what follows the keyword UPDATE or DELETE.
ast::Update parse_update(TokenStream& tokens);
ast::Update parse_delete(TokenStream& tokens);

}  // namespace weir::syntax
