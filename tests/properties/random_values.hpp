#pragma once

#include <string>

#include "properties/random.hpp"
#include "schema/schema.hpp"

namespace weir::testing {

/// Often at the edges of the narrow and the wide ones.
Type random_decimal_type(Random& random);
Type random_type(Random& random, int depth = 2);

/// Few enough that they collide, and often extreme. Any may be NULL, but no tuple has only NULLs.
Value random_value(Random& random, const Type& type);
std::vector<Value> random_row(Random& random, const Schema& schema);

/// `(a int, b string)`
inline std::string declaration_of(const Schema& schema) { return Type::tuple(schema).name(); }

}  // namespace weir::testing
