#pragma once

#include "schema/schema.hpp"

namespace weir::tools {

/// In quotes, if it needs them.
std::string name_text(const std::string& name);
/// As a schema would declare it.
std::string field_text(const Field& field);
/// Its parents and declarations.
std::string origin_text(const Field& field);

}  // namespace weir::tools
