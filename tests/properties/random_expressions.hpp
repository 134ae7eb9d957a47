#pragma once

#include <string>

#include "properties/random.hpp"
#include "schema/schema.hpp"

namespace weir::testing {

/// Two columns of each type.
Schema columns_of_every_type();

/// Often NULL, or at an edge of its type.
Value random_value(Random& random, Type type);

/// SQL over `columns_of_every_type`, of that type or one that widens to it.
std::string random_expression(Random& random, Type type, int depth);

}  // namespace weir::testing
