// Checks NOT NULL and string length limits on rows that are already typed.
#pragma once

#include "schema/rejection.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// Whether the field, or a member at any depth, is NOT NULL or has a length limit.
bool has_constraints(const Field& field);

/// Counts the characters of UTF-8 text, not its bytes.
bool has_at_most_characters(std::uint32_t limit, std::string_view text);

/// Checks the members of tuples and lists too. If `faults` is set, the violations are added to it.
bool meets_constraints(const Column& column, RowRef row, ColumnFaults* faults = nullptr);

}  // namespace weir
