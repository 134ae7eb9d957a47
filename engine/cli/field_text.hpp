#pragma once

#include "schema/schema.hpp"

namespace weir::cli {

/// As a schema would declare it.
std::string field_text(const Field& field);
/// Its parents and declarations.
std::string origin_text(const Field& field);

}  // namespace weir::cli
