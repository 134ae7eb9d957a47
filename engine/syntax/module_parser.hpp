#pragma once

#include "base/diagnostics.hpp"
#include "syntax/ast.hpp"

namespace weir::syntax {

/// A syntax error goes to `diagnostics`, and parsing goes on with the next statement.
ast::Module parse_module(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics);

}  // namespace weir::syntax
