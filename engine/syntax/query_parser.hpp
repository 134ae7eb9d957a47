#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

ast::Query parse_query(TokenStream& tokens);

}  // namespace weir::syntax
