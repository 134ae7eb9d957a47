// The rules for converting between types: implicit widening, CAST, and the common type of two types.
#pragma once

#include <functional>

#include "schema/schema.hpp"

namespace weir {

/// Whether a value converts without CAST, along int, long, decimal, double, also inside tuples and lists.
/// Where `to` has fewer digits or characters, each value is checked at run time.
bool widens_to(const Type& from, const Type& to);

/// Whether `from` widens to `to`, and no value can fail the run-time check.
bool always_fits(const Type& from, const Type& to);
bool always_fits(const Field& from, const Field& to);

/// Whether CAST is allowed between the two types.
bool can_cast(const Type& from, const Type& to);

/// The narrowest type that both widen to. If two decimals together need more than 38 digits, the result has
/// fewer digits before the point than needed.
std::optional<Type> common_type(const Type& a, const Type& b);

/// The member of `from` that corresponds to member `index` of `to`. Members match by name, or by position if
/// either type has no names, as with `(1, 'a')` and lists.
std::optional<std::size_t> member_for(const Type& from, const Type& to, std::size_t index);

/// Whether both are tuples of the same size or both are lists, and each pair of corresponding members passes
/// `test`.
bool members_match(const Type& from, const Type& to,
                   const std::function<bool(const Field&, const Field&)>& test);

}  // namespace weir
