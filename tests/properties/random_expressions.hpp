// Generates random, well-typed SQL expressions.
#pragma once

#include <string>

#include "properties/random_values.hpp"

namespace weir::testing {

/// Two columns of each type.
Schema columns_of_every_type();

/// Returns a SQL expression over `columns_of_every_type`, whose type is `type` or one that widens to it.
std::string random_expression(Random& random, const Type& type, int depth);

}  // namespace weir::testing
