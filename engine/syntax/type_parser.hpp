#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

ast::TypeForm parse_type(TokenStream& tokens);
/// A schema's name, or fields and parents.
ast::SchemaForm parse_schema(TokenStream& tokens);

/// The words that name types by themselves.
std::vector<std::string> type_names();

}  // namespace weir::syntax
