#pragma once

#include <string_view>

#include "schema/row_layout.hpp"

namespace weir {

/// `parse_value` straight into a row, which borrows a string from `text`. False if the text is not a
/// value of the column's type. Leaves the null bit as it is.
bool parse_column(std::string_view text, const Column& column, std::byte* row);

}  // namespace weir
