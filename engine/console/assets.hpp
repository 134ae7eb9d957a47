// The console's files, which the build embeds in the program.
#pragma once

#include <span>

#include "server/asset.hpp"

namespace weir::console {

/// Returns no files in a program that was built without the console.
std::span<const server::Asset> assets();

}  // namespace weir::console
