#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

ast::TypeForm parse_type(TokenStream& tokens);
/// A schema's name, or fields and parents. For a table, `primary_key` takes a PRIMARY KEY among the fields.
ast::SchemaForm parse_schema(TokenStream& tokens, std::vector<ast::Name>* primary_key = nullptr);
/// `(a, b)`
std::vector<ast::Name> parse_column_names(TokenStream& tokens);

/// The words that name types by themselves.
std::vector<std::string> type_names();

}  // namespace weir::syntax
