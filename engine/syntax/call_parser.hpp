#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// A name and its arguments, with any FILTER and OVER.
ast::Expression parse_call(TokenStream& tokens);

/// A window's name, or its definition in parentheses.
ast::Window parse_window(TokenStream& tokens);

/// What follows a key of an ORDER BY.
SortOrder parse_sort_order(TokenStream& tokens);

}  // namespace weir::syntax
