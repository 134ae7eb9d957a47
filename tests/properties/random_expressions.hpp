#pragma once

#include <string>

#include "properties/random_values.hpp"

namespace weir::testing {

/// Two columns of each type.
Schema columns_of_every_type();

/// SQL over `columns_of_every_type`, of that type or one that widens to it.
std::string random_expression(Random& random, const Type& type, int depth);

}  // namespace weir::testing
