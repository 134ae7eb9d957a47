// NOT NULL and the limits of strings, checked on rows that are already typed.
#pragma once

#include "schema/rejection.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// Whether a value of its type, or NULL, can be wrong for the field.
bool has_constraints(const Field& field);

/// Of UTF-8.
bool has_at_most_characters(std::uint32_t limit, std::string_view text);

/// Looks into tuples and lists too. With `faults`, it adds all that is wrong to them.
bool meets_constraints(const Column& column, RowRef row, ColumnFaults* faults = nullptr);

}  // namespace weir
