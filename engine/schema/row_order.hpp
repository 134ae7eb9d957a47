// The sort order of values in rows. Unlike SQL's comparisons it is total: NULLs are equal and sort last, and
// NaNs are equal and sort just before them.
#pragma once

#include "schema/row_layout.hpp"

namespace weir {

enum class Extremum { Min, Max };
/// Which of two rows that compare equal is preferred.
enum class TieWinner { Older, Newer };

/// One key of an ORDER BY.
struct SortOrder {
  bool is_descending = false;
  bool has_nulls_first = false;

  auto operator<=>(const SortOrder&) const = default;
};

/// Three-way comparison: returns a number below, at or above 0. Tuples and lists compare member by member.
std::int64_t compare_values(const Column& column, RowRef a, RowRef b);
std::int64_t compare_lists(const RowLayout* elements, const char* a, const char* b) noexcept;
std::int64_t compare_in_order(const Column& column, SortOrder order, RowRef a, RowRef b);

struct SortKey {
  Column column;
  SortOrder order;
  /// Set for min and max over non-NULL doubles, whose result is NaN if any value is.
  bool has_nans_first = false;
};
using SortKeys = std::vector<SortKey>;

/// Three-way comparison: the result is below 0 if `a` comes first.
std::int64_t compare_rows(const SortKeys& keys, const std::byte* a, const std::byte* b);

}  // namespace weir
