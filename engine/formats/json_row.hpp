#pragma once

#include <string>

#include "schema/row_layout.hpp"

namespace weir {

/// The row as one JSON object, with every column and NULL as `null`.
std::string json_row(const RowLayout& layout, const std::byte* row);

}  // namespace weir
