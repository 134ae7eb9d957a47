#pragma once

#include "schema/row_layout.hpp"
#include "weir/detail/ports.hpp"

namespace weir::detail {

enum class StructUse { Push, Subscribe };

/// Gives each member the place of its column. Throws one Error that lists every mismatch.
void match_struct(Shape shape, const RowLayout& layout, std::string_view stream, StructUse use);

}  // namespace weir::detail
