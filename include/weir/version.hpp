#pragma once

namespace weir {

constexpr const char* kVersion = "0.3.0";

}  // namespace weir
