// Parses timestamps by a Java date pattern, such as `dd-MM-yyyy HH:mm:ss.SSS`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time/nanos.hpp"

namespace weir {

/// What is wrong with the pattern, if anything.
std::optional<std::string> time_pattern_fault(std::string_view pattern);

/// Parts that the pattern lacks default to 1970-01-01 00:00 UTC. Names of months and weekdays are English. A
/// year of two digits is from 1969 to 2068.
std::optional<Nanos> parse_time_by_pattern(std::string_view text, std::string_view pattern);

}  // namespace weir
