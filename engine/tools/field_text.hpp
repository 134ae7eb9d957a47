// Formats the fields of a schema as SQL text, for `weir describe` and `weir infer`.
#pragma once

#include "schema/schema.hpp"

namespace weir::tools {

/// Returns the name as a SQL identifier, in double quotes if it needs them.
std::string name_text(const std::string& name);
/// Returns the field as a schema would declare it.
std::string field_text(const Field& field);
/// Returns where the field comes from: the schemas that it is inherited from, and its declarations.
std::string origin_text(const Field& field);

}  // namespace weir::tools
