// Generates the events of the Nexmark benchmark.
#pragma once

#include "events.hpp"

namespace weir::nexmark {

/// One seed always gives the same events. docs/operating/nexmark.md has their proportions and skew.
Events generate_events(std::int64_t count, std::uint64_t seed);

}  // namespace weir::nexmark
