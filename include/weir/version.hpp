// The version of Weir that these headers belong to.
#pragma once

namespace weir {

constexpr const char* kVersion = "0.4.0";

}  // namespace weir
