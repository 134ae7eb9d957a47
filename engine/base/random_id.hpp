// Random ids, for telling processes, runs and writers apart.
#pragma once

#include <cstdint>

namespace weir {

/// A number from the system's random source, which in practice no other process has.
std::uint64_t random_id();

}  // namespace weir
