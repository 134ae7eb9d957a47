// The entry point of the SQL parser, which turns a file into a list of statements.
#pragma once

#include "base/diagnostics.hpp"
#include "syntax/ast.hpp"

namespace weir::syntax {

/// A syntax error is reported to `diagnostics`, and parsing resumes at the next statement, so that one run
/// reports many errors.
ast::Module parse_module(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics);

}  // namespace weir::syntax
