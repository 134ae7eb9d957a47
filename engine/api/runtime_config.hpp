#pragma once

#include "runtime/config/config.hpp"
#include "weir/runtime.hpp"

namespace weir::detail {

/// The config that would say the same.
Config config_of(const std::vector<ProjectSpec>& projects);

}  // namespace weir::detail
