#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// What follows BEGIN, up to and with END.
std::vector<ast::TestStep> parse_test_steps(TokenStream& tokens);

}  // namespace weir::syntax
