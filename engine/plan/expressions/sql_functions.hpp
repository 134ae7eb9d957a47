// Checks the body of a CREATE FUNCTION at its declaration.
#pragma once

#include "plan/module_scope.hpp"

namespace weir::plan {

/// Checks everything that does not depend on the arguments' types: the names in the body, and its size.
SqlFunction checked_function(const ast::CreateFunction& statement, const ModuleScope& scope);

/// Returns the first name in a column's path. In a function's body, that is a parameter.
inline const std::string& head_of(const ast::Expression& column) {
  return column.qualifier.empty() ? column.name : column.qualifier.front();
}

}  // namespace weir::plan
