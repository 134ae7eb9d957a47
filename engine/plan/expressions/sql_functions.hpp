#pragma once

#include "plan/module_scope.hpp"

namespace weir::plan {

/// Checks all that does not depend on the types of the arguments: the names in the body, and its size.
SqlFunction checked_function(const ast::CreateFunction& statement, const ModuleScope& scope);

/// The first part of a column's path, which in a function's body is a parameter.
inline const std::string& head_of(const ast::Expression& column) {
  return column.qualifier.empty() ? column.name : column.qualifier.front();
}

}  // namespace weir::plan
