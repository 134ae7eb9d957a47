// Parses function calls and their OVER windows.
#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// Parses a function's name and its arguments, with any FILTER and OVER.
ast::Expression parse_call(TokenStream& tokens);

/// Parses a window's name, or its definition in parentheses.
ast::Window parse_window(TokenStream& tokens);

/// Parses the optional ASC or DESC, and NULLS FIRST or LAST, after a key of an ORDER BY.
SortOrder parse_sort_order(TokenStream& tokens);

}  // namespace weir::syntax
