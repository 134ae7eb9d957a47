// Parses the steps of a TEST statement: SEND, EXPECT, ADVANCE and FINISH.
#pragma once

#include "syntax/token_stream.hpp"

namespace weir::syntax {

/// Parses what follows BEGIN, up to and including END.
std::vector<ast::TestStep> parse_test_steps(TokenStream& tokens);

}  // namespace weir::syntax
