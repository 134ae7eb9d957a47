// Writes rows and their values as JSON.
#pragma once

#include <string>

#include "formats/value/value_text.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// Timestamps, blobs, NaN and the infinities are written as strings.
void append_json_value(std::string& out, const Column& column, RowRef row, TimePrecision precision = {});
/// Writes every column, with NULL as `null`.
void append_json_object(std::string& out, const std::vector<Column>& columns, RowRef row,
                        TimePrecision precision = {});

std::string json_row(const RowLayout& layout, const std::byte* row);

}  // namespace weir
