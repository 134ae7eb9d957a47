// Generates random types, values and rows.
#pragma once

#include <string>

#include "properties/random.hpp"
#include "schema/schema.hpp"

namespace weir::testing {

/// The precision is often at the limit of a one-word or a two-word decimal.
Type random_decimal_type(Random& random);
Type random_type(Random& random, int depth = 2);

/// The values come from a set small enough that they collide, and are often extreme. Any may be NULL, but no
/// tuple has only NULL members.
Value random_value(Random& random, const Type& type);
std::vector<Value> random_row(Random& random, const Schema& schema);

/// Returns the schema as SQL, such as `(a int, b string)`.
inline std::string declaration_of(const Schema& schema) { return Type::tuple(schema).name(); }

}  // namespace weir::testing
