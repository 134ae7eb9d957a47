// The statements and clauses that only tables have.
#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// After CREATE [INPUT] TABLE.
ast::CreateTable parse_table(TokenStream& tokens, bool is_input);
/// After ON CONFLICT.
void parse_on_conflict(TokenStream& tokens, ast::OnConflict& clause);
// After their first word.
ast::Update parse_update(TokenStream& tokens);
ast::Update parse_delete(TokenStream& tokens);

}  // namespace weir::syntax
