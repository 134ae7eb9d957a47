#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

Type parse_type(TokenStream& tokens);

}  // namespace weir::syntax
