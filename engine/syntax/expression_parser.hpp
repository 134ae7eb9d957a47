// Parses SQL expressions.
#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// How deep an expression may be. Each `+` of `a + b + c` is a level; AND, OR, IN and CASE stay flat.
constexpr int kMaxParsedDepth = 1000;

ast::Expression parse_expression(TokenStream& tokens);

/// Parses an expression that has no comparison or logic outside parentheses.
ast::Expression parse_arithmetic(TokenStream& tokens);

/// Makes a node whose location runs from `start` to the last token taken. Throws if the tree is too deep.
ast::Expression expression_node(const TokenStream& tokens, ast::Expression::Kind kind, const Location& start,
                                std::string name, std::vector<ast::Expression> arguments);

}  // namespace weir::syntax
