#pragma once

#include <string>

#include "schema/row_layout.hpp"

namespace weir {

/// Timestamps, blobs and the doubles that JSON lacks are strings.
void append_json_value(std::string& out, const Column& column, RowRef row);
/// With every column, and NULL as `null`.
void append_json_object(std::string& out, const std::vector<Column>& columns, RowRef row);

std::string json_row(const RowLayout& layout, const std::byte* row);

}  // namespace weir
