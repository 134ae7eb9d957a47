// Parses the MATCH_RECOGNIZE clause.
#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// Parses the parenthesized body after the keyword MATCH_RECOGNIZE. `rows` is the clause's input.
ast::MatchRecognize parse_match_recognize(TokenStream& tokens, ast::Source rows);

}  // namespace weir::syntax
