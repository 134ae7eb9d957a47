// Plans AT TIME ZONE, which turns an instant into a zone's wall time, and a wall time into an instant. DuckDB
// tells the two apart by their types. Weir has one timestamp type, and goes by how the operand is written.
#pragma once

#include "plan/expression.hpp"

namespace weir::plan {

/// The kind that a timestamp is marked with, or else the kind of what it is computed from.
TimeKind kind_of_time(const Expr& time);

/// Returns the same value, marked as a wall time or as an instant.
Expr marked_as(TimeKind kind, const Expr& time);

/// Returns `column` with the kind of the timestamps that fill it, which an expression that reads it then has.
Field filled_with(const std::vector<Expr>& values, Field column);

/// Whether DuckDB would give the value the type DATE.
bool is_date(const Expr& value);

/// Throws a diagnostic if the operand could be meant either way.
Expr at_time_zone(const Location& where, const Expr& given, const Expr& zone);

}  // namespace weir::plan
