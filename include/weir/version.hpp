#pragma once

namespace weir {

constexpr const char* kVersion = "0.2.0";

}  // namespace weir
