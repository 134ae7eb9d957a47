// Rows as text tests write them: `@1.5|IBM|NULL`. `@` marks a timestamp in seconds since 1970.
#pragma once

#include "support/driver.hpp"

namespace weir::testing {

std::vector<Value> values_of(std::string_view line, const Schema& schema);
std::string line_of(const std::vector<Value>& values, const Schema& schema);

/// Returns a line such as `Stream 1|IBM` for each row.
std::vector<std::string> lines_of(const Outputs& outputs);

}  // namespace weir::testing
