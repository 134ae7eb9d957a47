// How types relate to each other.
#pragma once

#include <functional>

#include "schema/schema.hpp"

namespace weir {

/// Whether a value converts without CAST: int, long, decimal, double, also inside tuples and lists. Where
/// `to` has fewer digits or characters, each value is checked.
bool widens_to(const Type& from, const Type& to);

/// Whether it widens, and no value can fail the check.
bool always_fits(const Type& from, const Type& to);
bool always_fits(const Field& from, const Field& to);

/// Whether CAST takes such values.
bool can_cast(const Type& from, const Type& to);

/// The narrowest type that both widen to. Two decimals may need more digits than a decimal has; then the
/// whole digits are fewer than needed.
std::optional<Type> common_type(const Type& a, const Type& b);

/// The member of `from` that goes with member `index` of `to`: by name, or by position if one of the two
/// has no names, as `(1, 'a')` and lists have none.
std::optional<std::size_t> member_for(const Type& from, const Type& to, std::size_t index);

/// Whether the two are tuples or lists alike, and each pair of their members passes the test.
bool members_match(const Type& from, const Type& to,
                   const std::function<bool(const Field&, const Field&)>& test);

}  // namespace weir
