// Makes random programs of many statements, whose streams all have the same columns and so can feed each
// other.
#pragma once

#include <string>

#include "properties/random.hpp"

namespace weir::testing {

/// The inputs are A and B. Each of `streams` has the columns (time timestamp, k string, j long, x double, n
/// long).
struct RandomProgram {
  std::string sql;
  std::vector<std::string> streams;
};

RandomProgram random_program(Random& random, int statements);

}  // namespace weir::testing
