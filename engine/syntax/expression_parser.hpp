#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// How deep an expression may be. Each `+` of `a + b + c` is a level; AND, OR, IN and CASE stay flat.
constexpr int kMostExpressionDepth = 1000;

ast::Expression parse_expression(TokenStream& tokens);

/// An expression with no comparison or logic outside parentheses.
ast::Expression parse_arithmetic(TokenStream& tokens);

/// A window's name, or its definition in parentheses.
ast::Window parse_window(TokenStream& tokens);

}  // namespace weir::syntax
