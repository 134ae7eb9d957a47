#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// The parentheses that follow MATCH_RECOGNIZE.
ast::MatchRecognize parse_recognition(TokenStream& tokens, ast::Source rows);

}  // namespace weir::syntax
