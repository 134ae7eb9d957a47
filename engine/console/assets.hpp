#pragma once

#include <span>

#include "server/asset.hpp"

namespace weir::console {

/// Empty in a program that was built without them.
std::span<const server::Asset> assets();

}  // namespace weir::console
