#pragma once

#include <cstdint>

namespace weir {

/// A number that no other program has.
std::uint64_t random_id();

}  // namespace weir
