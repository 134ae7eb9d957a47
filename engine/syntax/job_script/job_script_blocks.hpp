// Finds the `addSchema` and `addColumn` blocks of a job script, and skips everything else.
#pragma once

#include <map>

#include "syntax/ast.hpp"

namespace weir::syntax {

/// An `addSchema {}` or an `addColumn {}`, with the properties that Weir reads.
struct ScriptBlock {
  ast::Name keyword;
  std::map<std::string, ast::Name> properties = {};
  std::vector<ScriptBlock> columns = {};
};

/// Returns every `addSchema` block, at any depth. Throws a diagnostic if the script is malformed.
std::vector<ScriptBlock> schema_blocks(const std::shared_ptr<const SourceFile>& file);

}  // namespace weir::syntax
